"""Filling in the templates that lie beside this file."""

import functools

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined, select_autoescape

from mien.common.text import counted
from mien.common.times import clock_text

_SIGNIFICANT_DIGITS = 3


def render(name: str, /, **values: object) -> str:
    return _environment().get_template(f"{name}.jinja").render(values)


def figure(value: float | None) -> str:
    """For reading: in at most three digits that count, and with no exponent."""
    if value is None:
        return "not measured"
    return np.format_float_positional(value, _SIGNIFICANT_DIGITS, fractional=False, trim="-")


@functools.cache
def _environment() -> Environment:
    """It keeps each template, since compiling one takes longer than analysing a photo."""
    environment = Environment(
        loader=PackageLoader("mien.study.reports", "."),
        autoescape=select_autoescape(["html.jinja"]),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters |= {"clock": clock_text, "counted": counted, "figure": figure}
    return environment

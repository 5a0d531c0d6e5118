"""report.html."""

from pathlib import Path

import jinja2

from mien_export.evaluation import paper
from mien_export.report import plots
from mien_export.report.model import Report

_TEMPLATE = Path(__file__).with_name("page.html.jinja")


def render(report: Report) -> str:
    source = _TEMPLATE.read_text(encoding="utf-8")
    page = jinja2.Template(source, autoescape=True, undefined=jinja2.StrictUndefined)
    pictures = {
        "steps": plots.steps(report),
        "training": plots.training(report),
        "sensitivity": plots.sensitivity(report),
        "swarm": plots.swarm(report),
        "drift": plots.drift(report),
    }
    return str(page.render(dict(report), paper=paper, plots=pictures))

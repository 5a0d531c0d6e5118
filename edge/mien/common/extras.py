"""Libraries that the plain install leaves out."""

from collections.abc import Iterator
from contextlib import contextmanager

from mien.common.errors import MienError


@contextmanager
def needing_extra(extra: str, feature: str) -> Iterator[None]:
    """Put it around the imports that a `feature`, such as "--parquet", takes from an extra."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise MienError(
            f"{feature}: needs {error.name}; in mien's clone, run pip install '.[{extra}]'"
        ) from error

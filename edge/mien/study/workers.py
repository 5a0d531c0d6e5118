"""Where a study's takes are analysed: on this machine's cores, or on a Dask cluster."""

from collections.abc import Generator
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from mien.common.cores import usable_cores
from mien.common.errors import MienError
from mien.common.extras import needing_extra
from mien.study.batch import Output, ShowProgress, analyse_files
from mien.study.jobs import Job
from mien.study.take import Take


class Workers(Protocol):
    def outputs(
        self, job: Job, takes: list[Take], show: ShowProgress
    ) -> Generator[Output, None, None]:
        """The job's lines and notices, and each bad file's fault. Close it to stop the work."""


@dataclass(frozen=True)
class Cores:
    count: int

    def outputs(
        self, job: Job, takes: list[Take], show: ShowProgress
    ) -> Generator[Output, None, None]:
        return analyse_files(job, takes, self.count, show)


def choose_workers(jobs: int | None, scheduler: str | None, out: Path | None) -> Workers:
    if jobs is not None and jobs < 1:
        raise MienError("--jobs: want 1 or more")
    if scheduler is None:
        return Cores(jobs or usable_cores())
    if out is None:
        raise MienError("--scheduler: add --out FOLDER, on a disk that the workers share")
    if jobs is not None:
        raise MienError("--jobs: the scheduler's workers decide that; leave it out")
    with needing_extra("dask", "--scheduler"):
        from mien.study.cluster import Cluster

    return Cluster(scheduler, out)

"""A recording's summary, as one HTML file with timelines."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from jinja2 import Environment, PackageLoader, StrictUndefined

from mien.analysis.records.observation import GRID_S, STATE_NAMES
from mien.analysis.records.result_json import FaceJson
from mien.common.times import clock_text
from mien.study.record import Record
from mien.study.recording import Step
from mien.study.tally import coverage_of, with_lengths

MOST_BINS, MOST_LANES = 450, 6
# Okabe and Ito's colours, which colour-blind readers can tell apart, after a grey for neutral.
COLOURS = ("#c9ced6", "#f0e442", "#56b4e9", "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00")
_Votes = dict[int, Counter[str]]


@dataclass
class _Lane:
    """One face, in bins of time."""

    tracks: set[int] = field(default_factory=set)
    labels: _Votes = field(default_factory=lambda: defaultdict(Counter))
    sums: dict[str, dict[int, tuple[float, int]]] = field(default_factory=lambda: defaultdict(dict))

    def add(self, face: FaceJson, bin: int) -> None:
        self.tracks.add(face["track"])
        if face["expression"]:
            self.labels[bin][face["expression"]["label"]] += 1
        score = face["anxiety"]["score"] if face["anxiety"] else None
        for name, value in {**(face["states"] or {}), "score": score}.items():
            if value is not None:
                total, count = self.sums[name].get(bin, (0.0, 0))
                self.sums[name][bin] = total + value, count + 1

    def path(self, name: str) -> str:
        """An SVG path of the means, broken where nothing was measured. Up is negative."""
        bins = self.sums[name]
        return "".join(
            f"{'L' if bin - 1 in bins else 'M'}{bin + 0.5} {-total / count:.3f}h0"
            for bin, (total, count) in bins.items()
        )


def _runs(votes: _Votes) -> Iterator[tuple[int, int, str]]:
    """The first bin, the length and the name of each stretch in which one name leads."""
    leaders = [(bin, count.most_common(1)[0][0]) for bin, count in votes.items()]
    for (_, name), run in itertools.groupby(
        enumerate(leaders), lambda e: (e[1][0] - e[0], e[1][1])
    ):
        bins = [bin for _, (bin, _) in run]
        yield bins[0], len(bins), name


def summary_page(record: Record, steps: Iterable[Step], labels: tuple[str, ...]) -> str:
    duration_s = record.totals.duration_s
    bins = max(1, min(MOST_BINS, int(duration_s / (2 * GRID_S))))
    bin_s = duration_s / bins or 1.0
    lanes: dict[int, _Lane] = defaultdict(_Lane)
    coverage: _Votes = defaultdict(Counter)
    for line, _ in with_lengths(steps):
        bin = min(int(line["t"] / bin_s), bins - 1)
        coverage[bin][coverage_of(line)] += 1
        for face in line["faces"]:
            lanes[0 if record.settings["face"] else face["track"]].add(face, bin)
    read = sorted((lane for lane in lanes.values() if lane.labels), key=lambda x: -len(x.labels))
    templates = Environment(
        loader=PackageLoader("mien.study", "."), autoescape=True, undefined=StrictUndefined
    )
    templates.filters |= {"clock": clock_text, "runs": _runs}
    return templates.get_template("summary.html.jinja").render(
        record=record,
        bins=bins,
        bin_s=bin_s,
        coverage=coverage,
        lanes=read[:MOST_LANES],
        lanes_left_out=len(read[MOST_LANES:]),
        colours=dict(zip(labels, itertools.cycle(COLOURS), strict=False)),
        states=STATE_NAMES,
    )

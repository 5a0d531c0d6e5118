"""The report's pictures, as data: addresses. A picture with nothing to show is None."""

import base64
import io
import math
import warnings

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from mien_export.networks.history import MAX_ACCURACY_LOST, SCANNED_SPARSITIES, Scan
from mien_export.report.model import Report

# Labels are the user's text, in which $ is no formula.
matplotlib.rcParams.update(
    {"text.parse_math": False, "axes.spines.top": False, "axes.spines.right": False}
)
MOST_COLUMNS = 3
_PHASE_SHADES = {"sparse": "#f5c26b", "channels": "#9cc9e8"}


def _figure(panels: int, height_in: float = 3.0) -> tuple[Figure, list[Axes]]:
    columns = min(panels, MOST_COLUMNS)
    rows = math.ceil(panels / columns)
    width_in = 10 if panels > 1 else 6
    figure = Figure((width_in, height_in * rows), layout="constrained")
    return figure, [figure.add_subplot(rows, columns, panel + 1) for panel in range(panels)]


def _address(figure: Figure) -> str:
    png = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the tables spell such labels out
        figure.savefig(png, format="png", dpi=130, metadata={"Software": None})
    return "data:image/png;base64," + base64.b64encode(png.getvalue()).decode()


def _legend_at_the_side(axes: Axes, font_size: int) -> None:
    axes.legend(fontsize=font_size, frameon=False, loc="center left", bbox_to_anchor=(1, 0.5))


def steps(report: Report) -> str:
    figure, panels = _figure(3)
    size, time, accuracy = panels
    places = range(len(report.steps))

    extractors_mb = [step.extractor_bytes / 1e6 for step in report.steps]
    banks_mb = [step.bank_bytes / 1e6 for step in report.steps]
    size.bar(places, extractors_mb, label="extractors")
    size.bar(places, banks_mb, bottom=extractors_mb, label="bank")
    size.set(title="Size, MB", ylim=(0, 1.3 * size.get_ylim()[1]))
    size.legend(ncols=2, frameon=False, loc="upper center")

    time.bar(places, [step.extractor_ms for step in report.steps])
    time.set(title="Extractors' time a face, ms")

    for split in report.outcomes:
        percents = [100 * step.accuracies.get(split, np.nan) for step in report.steps]
        accuracy.plot(places, percents, "o-", label=split)
    low, high = accuracy.get_ylim()
    accuracy.set(title="Accuracy, %", xlim=(-0.5, len(places) - 0.5), ylim=(low - 1, high + 1))
    accuracy.legend(frameon=False)

    for axes in panels:
        axes.set_xticks(places, [step.name for step in report.steps], rotation=30)
    return _address(figure)


def _shade_phases(axes: Axes, phases: list[tuple[str, int]]) -> None:
    start = 0.5
    shades = {}
    for kind, epochs in phases:
        if kind in _PHASE_SHADES:
            colour = _PHASE_SHADES[kind]
            shades[kind] = axes.axvspan(start, start + epochs, color=colour, alpha=0.5, lw=0)
        start += epochs
    axes.legend(shades.values(), shades.keys(), frameon=False, loc="lower right")


def training(report: Report) -> str | None:
    names = [name for name, history in report.histories.items() if history.accuracies]
    if not names:
        return None
    figure, panels = _figure(len(names))
    for axes, name in zip(panels, names, strict=True):
        percents = 100 * np.array(report.histories[name].accuracies)
        axes.plot(range(1, len(percents) + 1), percents, ".-", color="black")
        _shade_phases(axes, report.phases[name])
        axes.set(title=f"{name}: {percents[-1]:.1f}%", xlabel="epoch", ylabel="validation, %")
        axes.locator_params("x", integer=True)
    for axes in panels[1:]:
        axes.sharey(panels[0])
    panels[0].autoscale(axis="y")
    return _address(figure)


def _draw_scan(axes: Axes, scan: Scan) -> None:
    colours = matplotlib.colormaps["turbo"](np.linspace(0, 1, len(scan.accuracies)))
    axes.set_prop_cycle(color=colours)
    for layer, accuracies in scan.accuracies.items():
        short_name = layer.removeprefix("body.").removesuffix(".weight")
        label = f"{short_name}: {scan.sparsities[layer]:.1f}"
        axes.plot(SCANNED_SPARSITIES, 100 * np.array(accuracies), ".-", label=label)
    axes.axhline(100 * scan.baseline, color="black", lw=1)
    axes.axhline(100 * (scan.baseline - MAX_ACCURACY_LOST), color="black", lw=1, ls="--")
    axes.set(xlabel="sparsity", ylabel="validation, %", xticks=SCANNED_SPARSITIES)
    _legend_at_the_side(axes, font_size=7)


def sensitivity(report: Report) -> str | None:
    scans = {name: history.scan for name, history in report.histories.items() if history.scan}
    if not scans:
        return None
    figure, panels = _figure(len(scans), height_in=4)
    for axes, (name, scan) in zip(panels, scans.items(), strict=True):
        _draw_scan(axes, scan)
        axes.set(title=name)
    return _address(figure)


def swarm(report: Report) -> str | None:
    if report.swarm is None:
        return None
    figure, (axes,) = _figure(1)
    iterations = range(1, len(report.swarm.history) + 1)
    axes.plot(iterations, report.swarm.history, ".-", label=["best so far", "the swarm's mean"])
    unit = "1 - AUC, in folds by person" if report.swarm.fitness == "folds" else "support vectors"
    axes.set(xlabel="iteration", ylabel=unit)
    axes.locator_params("x", integer=True)
    axes.legend(frameon=False)
    return _address(figure)


def drift(report: Report) -> str | None:
    if report.comparison is None or not report.comparison.drift:
        return None
    figure, (axes,) = _figure(1, height_in=3.6)
    # Changes count from the frontal photo, which has none and lies in the middle.
    middle = len(report.comparison.pans_deg) // 2
    pans_deg = np.insert(report.comparison.pans_deg, middle, 0)
    for state, changes in report.comparison.drift.items():
        axes.plot(pans_deg, np.insert(changes, middle, 0), ".-", label=state)
    axes.set(xlabel="head turn, degrees", ylabel="change of the state", xticks=pans_deg)
    _legend_at_the_side(axes, font_size=8)
    return _address(figure)

"""The report's pictures, as data: addresses."""

import base64
import io
import itertools
import warnings

import matplotlib
import numpy as np
from matplotlib.figure import Figure

from mien_export.networks.history import MAX_ACCURACY_LOST, SCANNED_SPARSITIES
from mien_export.report.model import Report

# Labels are the user's text, in which $ is no formula.
matplotlib.rcParams.update(
    {"text.parse_math": False, "axes.spines.top": False, "axes.spines.right": False}
)
_PHASE_SHADES = {"sparse": "#f5c26b", "channels": "#9cc9e8"}


def figure_of(panels: int, height_in: float = 3.0) -> tuple[Figure, list["matplotlib.axes.Axes"]]:
    columns = min(panels, 3)
    rows = -(-panels // columns)
    figure = Figure((10 if panels > 1 else 6, height_in * rows), layout="constrained")
    return figure, [figure.add_subplot(rows, columns, panel + 1) for panel in range(panels)]


def address_of(figure: Figure) -> str:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the tables spell such labels out
        figure.savefig(buffer := io.BytesIO(), format="png", dpi=130, metadata={"Software": None})
    return "data:image/png;base64," + base64.b64encode(buffer.getvalue()).decode()


def steps(report: Report) -> str:
    figure, (size, time, accuracy) = figure_of(3)
    names = [step.name for step in report.steps]
    extractors_mb = [step.extractor_bytes / 1e6 for step in report.steps]
    size.bar(names, extractors_mb, label="extractors")
    size.bar(names, [s.bank_bytes / 1e6 for s in report.steps], bottom=extractors_mb, label="bank")
    size.set(title="Size, MB", ylim=(0, 1.3 * size.get_ylim()[1]))
    size.legend(ncols=2, frameon=False, loc="upper center")
    time.bar(names, [step.extractor_ms for step in report.steps])
    time.set(title="Extractors' time a face, ms")
    for split in report.outcomes:
        percents = [100 * step.accuracies.get(split, np.nan) for step in report.steps]
        accuracy.plot(range(len(names)), percents, "o-", label=split)
    low, high = accuracy.get_ylim()
    accuracy.set(title="Accuracy, %", xlim=(-0.5, len(names) - 0.5), ylim=(low - 1, high + 1))
    accuracy.set_xticks(range(len(names)), names)
    accuracy.legend(frameon=False)
    return address_of(figure)


def training(report: Report) -> str | None:
    histories = {name: h for name, h in report.histories.items() if h.accuracies}
    if not histories:
        return None
    figure, panels = figure_of(len(histories))
    for axes, (name, history) in zip(panels, histories.items(), strict=True):
        percents = 100 * np.array(history.accuracies)
        axes.plot(range(1, len(percents) + 1), percents, ".-", color="black")
        ends = itertools.accumulate(epochs for _, epochs in report.phases[name])
        for (kind, epochs), end in zip(report.phases[name], ends, strict=True):
            if shade := _PHASE_SHADES.get(kind):
                axes.axvspan(
                    end - epochs + 0.5, end + 0.5, color=shade, alpha=0.5, label=kind, lw=0
                )
        axes.set(title=f"{name}: {percents[-1]:.1f}%", xlabel="epoch", ylabel="validation, %")
        axes.locator_params("x", integer=True)
        if axes is not panels[0]:
            axes.sharey(panels[0])
        handles = dict(zip(*reversed(axes.get_legend_handles_labels()), strict=True))
        axes.legend(handles.values(), handles.keys(), frameon=False, loc="lower right")
    panels[0].autoscale(axis="y")
    return address_of(figure)


def sensitivity(report: Report) -> str | None:
    scans = {name: history.scan for name, history in report.histories.items() if history.scan}
    if not scans:
        return None
    figure, panels = figure_of(len(scans), height_in=4)
    for axes, (name, scan) in zip(panels, scans.items(), strict=True):
        axes.set_prop_cycle(
            color=matplotlib.colormaps["turbo"](np.linspace(0, 1, len(scan.accuracies)))
        )
        for layer, row in scan.accuracies.items():
            short = layer.removeprefix("body.").removesuffix(".weight")
            label = f"{short}: {scan.sparsities[layer]:.1f}"
            axes.plot(SCANNED_SPARSITIES, 100 * np.array(row), ".-", label=label)
        axes.axhline(100 * scan.baseline, color="black", lw=1)
        axes.axhline(100 * (scan.baseline - MAX_ACCURACY_LOST), color="black", lw=1, ls="--")
        axes.set(title=name, xlabel="sparsity", ylabel="validation, %", xticks=SCANNED_SPARSITIES)
        axes.legend(fontsize=7, frameon=False, loc="center left", bbox_to_anchor=(1, 0.5))
    return address_of(figure)


def swarm(report: Report) -> str | None:
    if not report.swarm:
        return None
    figure, (axes,) = figure_of(1)
    iterations = range(1, len(report.swarm.history) + 1)
    axes.plot(iterations, report.swarm.history, ".-", label=["best so far", "the swarm's mean"])
    unit = "1 - AUC, in folds by person" if report.swarm.fitness == "folds" else "support vectors"
    axes.set(xlabel="iteration", ylabel=unit)
    axes.locator_params("x", integer=True)
    axes.legend(frameon=False)
    return address_of(figure)


def drift(report: Report) -> str | None:
    if not (report.comparison and report.comparison.drift):
        return None
    figure, (axes,) = figure_of(1, height_in=3.6)
    pans_deg = report.comparison.pans_deg
    frontal = len(pans_deg) // 2
    for name, changes in report.comparison.drift.items():
        axes.plot(np.insert(pans_deg, frontal, 0), np.insert(changes, frontal, 0), ".-", label=name)
    axes.set(xlabel="head turn, degrees", ylabel="change of the state", xticks=[0, *pans_deg])
    axes.legend(fontsize=8, frameon=False, loc="center left", bbox_to_anchor=(1, 0.5))
    return address_of(figure)

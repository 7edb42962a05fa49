"""Error against time, and against a swept setting."""

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure

from ..summary import Record
from ..tables import METRIC_TITLES, by_region
from .drawing import COLOURS, drawing, encode
from .view import SceneView

FORMATS = ["svg", "pdf"]


def _axes(view: SceneView, x_label: str) -> tuple[Figure, Axes]:
    figure = Figure((4.6, 3.3))
    axes = figure.add_axes((0.16, 0.14, 0.81, 0.83))
    axes.set(xlabel=x_label, ylabel=METRIC_TITLES[view.data["metric"]], yscale="log")
    axes.grid(color="#e3e3e3", linewidth=0.6)
    axes.set_axisbelow(True)
    axes.spines[["top", "right"]].set_visible(False)
    return figure, axes


def _label_logarithmic(axis: Axis) -> None:
    low, high = axis.get_view_interval()
    decades = np.log10(high / low)
    axis.set_major_locator(
        ticker.LogLocator(subs=(1,) if decades > 3 else (1, 2, 5) if decades > 0.7 else range(1, 10))
    )
    axis.set_major_formatter(ticker.FuncFormatter(lambda value, _: f"{value:.3g}"))
    axis.set_minor_locator(ticker.NullLocator())


def _curve(axes: Axes, x: Sequence[float], errors: Sequence[float], intervals: Sequence[Any], **look: Any) -> Any:
    """A line in its band. A band that reaches zero is cut at a tenth of the error."""
    [line] = axes.plot(x, errors, marker="o", markersize=3, linewidth=1.3, **look)
    if all(intervals):
        low, high = np.array(intervals).T
        band = (x, np.maximum(low, np.array(errors) / 10), high)
        (axes.fill_between if len(x) > 1 else axes.vlines)(*band, color=look["color"], alpha=0.2, linewidth=1)
    return line


def _legend(axes: Axes, entries: list[tuple[Any, str]]) -> None:
    # Labels are set afterwards, since matplotlib drops those that start with an underscore.
    legend = axes.legend(
        [line for line, _ in entries], ["x"] * len(entries), fontsize=7, framealpha=0.7, edgecolor="none"
    )
    for text, (_, label) in zip(legend.get_texts(), entries, strict=True):
        text.set_text(label)


def convergence_plot(view: SceneView, region: str) -> dict[str, bytes] | None:
    """None if no error is positive."""
    assert view.reference is not None
    with drawing():
        figure, axes = _axes(view, "seconds")
        axes.set_xscale("log")
        entries = []
        for (label, row), colour in zip(view.owners[:-1], itertools.cycle(COLOURS)):
            if points := [point for point in by_region(row)[region]["convergence"] if point["error"] > 0]:
                columns = ([point[key] for point in points] for key in ("seconds", "error", "interval"))
                entries.append((_curve(axes, *columns, color=colour, linestyle="--" if row["biased"] else "-"), label))
        if not entries:
            return None
        if floor := (view.reference["noise"] or {}).get(region, {}).get(view.data["metric"]):
            entries.append((axes.axhline(floor, color="#555555", linestyle=":", linewidth=1.2), "reference's noise"))
            axes.set_ylim(bottom=min(axes.get_ylim()[0], floor / 1.5))
        if seconds := view.scene["budget_seconds"]:
            entries.append((axes.axvline(seconds, color="#aaaaaa", linewidth=0.8, zorder=1), "budget"))
        _legend(axes, entries)
        _label_logarithmic(axes.xaxis)
        _label_logarithmic(axes.yaxis)
        return encode(figure, FORMATS)


def sweep_plots(view: SceneView) -> list[dict[str, bytes]]:
    """For each sweep, the error against its setting with the most values, and a line for each value of the others."""
    metric, plots = view.data["metric"], []
    families: dict[str, list[Record]] = {}
    for row in view.rows:
        if row["sweep"] and row[metric]:
            families.setdefault(row["sweep"]["of"], []).append(row)
    for family, rows in families.items():
        values = {
            key: list(dict.fromkeys(str(row["sweep"]["values"][key]) for row in rows))
            for key in rows[0]["sweep"]["values"]
        }
        along = max(values, key=lambda key: len(values[key]))
        lines: dict[str, list[Record]] = {}
        for row in rows:
            others = [f"{key}={value}" for key, value in row["sweep"]["values"].items() if key != along]
            lines.setdefault(", ".join([family, *others]), []).append(row)
        with drawing():
            figure, axes = _axes(view, along)
            axes.set_xticks(range(len(values[along])), values[along])
            entries = []
            for (label, own), colour in zip(lines.items(), itertools.cycle(COLOURS)):
                places = [values[along].index(str(row["sweep"]["values"][along])) for row in own]
                errors, intervals = [row[metric] for row in own], [row["intervals"][metric] for row in own]
                entries.append((_curve(axes, places, errors, intervals, color=colour), label))
            _legend(axes, entries)
            _label_logarithmic(axes.yaxis)
            plots.append(encode(figure, FORMATS))
    return plots

"""The part of a plane that the assumptions allow, and where a setting lies in it."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from theorycheck.core.cache import pure
from theorycheck.core.plane import Boundary, Region
from theorycheck.report.drawing.canvas import canvas, colour, in_symbols, label, tidy, to_svg
from theorycheck.report.schema import ClauseEntry

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.lines import Line2D

_NAME = 20


@pure
def region_plot(
    region: Region, setting: str, checked: Sequence[ClauseEntry], name: str, caption: str
) -> str:
    """The boundaries of the clauses that the run's setting fails are heavy, and in colour."""
    from matplotlib.ticker import LogLocator

    clauses = {clause["id"]: clause for clause in checked}
    unmet = {id for id, clause in clauses.items() if clause["outcome"] == "fails"}
    with canvas(5.8, 4.4) as figure:
        axes = figure.subplots()
        figure.subplots_adjust(left=0.13, right=0.96, top=0.91, bottom=0.12)
        axes.set(xscale="log", xlim=[*map(float, region["x_range"])])
        axes.set(yscale="log", ylim=[*map(float, region["y_range"])])
        for axis, symbol in ((axes.xaxis, region["x"]), (axes.yaxis, region["y"])):
            axis.set_label_text(label(in_symbols(symbol)), size=11)
        star: dict[str, Any] = {"ms": 14, "c": colour("ink"), "mec": colour("paper"), "zorder": 6}
        shown: dict[str, Any] = {label(setting, 24): axes.plot(*region["point"], "*", **star)[0]}
        if region["feasible"]:
            corners = zip(*region["feasible"], strict=True)
            shown["allowed"] = axes.fill(*corners, color=colour("repaired"), alpha=0.35, lw=0)[0]
        for line, (x, y) in zip(region["boundaries"], _name_places(region), strict=True):
            fails = line["id"] in unmet
            ink = colour("printed" if fails else "faint")
            drawn = _boundary(axes, line, ink, 2 if fails else 0.9)
            shown["a clause that it fails" if fails else "boundary of a clause"] = drawn
            box = {"facecolor": colour("paper"), "edgecolor": ink, "pad": 2, "linewidth": 0.6}
            called = _named(line["id"], clauses.get(line["id"]))
            text = axes.text(x, y, called, transform=axes.transAxes, bbox=box)
            text.set(ha="center", va="center", fontsize=8, zorder=5, clip_on=True)
        names = [f" {words}" for words in shown]  # matplotlib hides a name that starts with _
        legend: dict[str, Any] = {"ncols": len(shown), "columnspacing": 1, "handletextpad": 0.2}
        figure.legend(shown.values(), names, loc="upper center", handlelength=1.4, **legend)
        tidy(axes)
        for axis, (low, high) in ((axes.xaxis, region["x_range"]), (axes.yaxis, region["y_range"])):
            if high < 200 * low:
                axis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        return to_svg(figure, name, caption)


def _named(id: str, clause: ClauseEntry | None) -> str:
    if id.startswith("domain."):
        return label(f"range of {in_symbols(id.removeprefix('domain.'))}", _NAME)
    # An id with no number in it is not the paper's, and tells a reader less than a short formula.
    formula = in_symbols(clause["formula"]) if clause and not re.search(r"\d", id) else ""
    return label(formula if 0 < len(formula) <= _NAME else id, _NAME)


def _boundary(axes: Axes, line: Boundary, ink: str, width: float) -> Line2D:
    from matplotlib.patheffects import TickedStroke

    x, y = line["x"], line["y"]
    # Ticks are drawn to the left of the direction of travel, and belong on the excluded side.
    left = {
        "above": x[-1] - x[0],
        "below": x[0] - x[-1],
        "left": y[-1] - y[0],
        "right": y[0] - y[-1],
    }
    ticks = TickedStroke(angle=-90 if left[line["allowed"]] > 0 else 90, spacing=9, length=0.4)
    axes.plot(x, y, color=ink, lw=0.5, path_effects=[ticks])
    return axes.plot(x, y, color=ink, lw=width)[0]


def _name_places(region: Region) -> Iterator[NDArray[np.float64]]:
    """A place on each boundary, away from the frame, the other lines and the other names.

    Places are shares of the picture's width and height.
    """
    low, high = np.log(np.array([region["x_range"], region["y_range"]], dtype=float)).T

    def sampled(x: Sequence[float], y: Sequence[float]) -> NDArray[np.float64]:
        corners = (np.log(np.array([x, y], dtype=float)).T - low) / (high - low)
        along = np.linspace(0, len(corners) - 1, 100)
        return np.column_stack([np.interp(along, range(len(corners)), side) for side in corners.T])

    def distance(places: NDArray[np.float64], others: NDArray[np.float64]) -> Any:
        return np.linalg.norm(places[:, None] - others, axis=2).min(axis=1)

    lines = [sampled(line["x"], line["y"]) for line in region["boundaries"]]
    names = sampled(region["point"][:1], region["point"][1:])[:1]
    for places in lines:
        room = np.minimum(2 * np.minimum(places, 1 - places).min(axis=1), distance(places, names))
        for apart in (distance(places, other) for other in lines):
            if apart.max() > 0.04:  # there is no getting away from a line that runs along this one
                room = np.minimum(room, 2 * apart)
        names = np.vstack([names, places[room.argmax()]])
        yield names[-1]

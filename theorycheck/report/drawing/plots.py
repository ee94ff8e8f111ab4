"""A quantity inside its envelopes, the sides of any other claim, and the allowed region.

Lines differ in their dashes as well as their colours, so that each plot reads in grey.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patheffects import TickedStroke
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullFormatter
from numpy.typing import NDArray

from theorycheck.formula.printing import short_number
from theorycheck.report.drawing import canvas as style
from theorycheck.report.drawing.canvas import canvas, label, to_svg
from theorycheck.report.reading import Json

_FORMS: dict[str, dict[str, Any]] = {
    "repaired": {"color": style.REPAIRED, "linestyle": "-", "linewidth": 0.9},
    "printed": {"color": style.PRINTED, "linestyle": (0, (4, 2.5)), "linewidth": 1.3},
}
_DASHES = ("-", "--", ":", "-.")
_COLOURS = (style.INK, style.PRINTED, style.REPAIRED)


def _numbers(values: Sequence[float | None]) -> NDArray[np.float64]:
    """Gaps where there is no value, or one too large for an axis to hold."""
    array = np.array(values, dtype=float)
    return np.where(np.abs(array) < 1e300, array, np.nan)


def _limits(ends: Sequence[float]) -> list[float]:
    return [float(end) for end in ends]


def _tidy(axes: Axes) -> None:
    axes.grid(True)
    axes.set_axisbelow(True)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(FuncFormatter(lambda value, _: short_number(float(value), 7)))
        axis.set_minor_formatter(NullFormatter())
        if axis.get_scale() == "linear":
            axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))


def envelope_plot(curves: Mapping[str, Json], title: str, name: str, caption: str) -> str:
    """By form, curves whose three series are a lower bound, a quantity and an upper bound."""
    with canvas(5.6, 4.2) as figure:
        whole, gaps = figure.subplots(2, sharex=True, height_ratios=(3, 2))
        figure.subplots_adjust(left=0.17, right=0.96, top=0.86, bottom=0.11, hspace=0.1)
        shown = [form for form in _FORMS if form in curves]
        for form in shown:
            steps = _numbers(curves[form]["step"])
            low, run, high = (_numbers(series["values"]) for series in curves[form]["series"])
            for axes, origin in ((whole, 0), (gaps, run)):
                if form == shown[0]:
                    axes.fill_between(steps, low - origin, high - origin, color=style.BAND, lw=0)
                    axes.plot(steps, run - origin, color=style.INK, lw=2, label="the run", zorder=3)
                axes.plot(steps, low - origin, label=curves[form]["legend"], **_FORMS[form])
                axes.plot(steps, high - origin, **_FORMS[form])
        whole.set_ylabel(label(curves[shown[0]]["label"], 28))
        gaps.set(xlabel="step", ylabel="bound − run")
        _tidy(whole)
        _tidy(gaps)
        figure.align_ylabels()
        figure.suptitle(label(title), y=0.985, fontsize=10)
        whole.legend(loc="lower center", bbox_to_anchor=(0.44, 1), ncols=3, columnspacing=1)
        return to_svg(figure, name, caption)


def sides_plot(curve: Json, title: str, name: str, caption: str) -> str:
    with canvas(5.6, 3.6) as figure:
        axes = figure.subplots()
        figure.subplots_adjust(left=0.17, right=0.96, top=0.91, bottom=0.13)
        lines = [
            axes.plot(_numbers(curve["step"]), _numbers(series["values"]), color=colour, ls=dash)[0]
            for series, colour, dash in zip(curve["series"], cycle(_COLOURS), cycle(_DASHES))
        ]
        axes.set(xlabel="step", ylabel=label(curve["label"], 36), title=label(title))
        drawn = [y for line in lines for y in np.asarray(line.get_ydata()) if np.isfinite(y)]
        if drawn and 0 < min(drawn) < max(drawn) / 1000:
            axes.set_yscale("log")
        axes.legend(lines, [" " + label(series["text"], 48) for series in curve["series"]])
        _tidy(axes)
        return to_svg(figure, name, caption)


def region_plot(region: Json, setting: str, name: str, caption: str) -> str:
    with canvas(5.6, 4.2) as figure:
        axes = figure.subplots()
        figure.subplots_adjust(left=0.13, right=0.96, top=0.92, bottom=0.12)
        axes.set(xscale="log", xlim=_limits(region["x_range"]), xlabel=label(region["x"]))
        axes.set(yscale="log", ylim=_limits(region["y_range"]), ylabel=label(region["y"]))
        point = axes.plot(*region["point"], "*", ms=13, c=style.INK, mec=style.PAPER, zorder=6)
        shown: list[Any] = [*point]
        if region["feasible"]:
            shown += axes.fill(*zip(*region["feasible"], strict=True), color=style.ALLOWED)
        for line, colour in zip(region["boundaries"], cycle(_COLOURS)):
            _boundary(axes, line, colour)
        for line, colour, (x, y) in zip(
            region["boundaries"], cycle(_COLOURS), _name_places(region)
        ):
            box = {"facecolor": style.PAPER, "edgecolor": colour, "pad": 2, "linewidth": 0.6}
            text = axes.text(x, y, label(line["id"], 20), transform=axes.transAxes, bbox=box)
            text.set(ha="center", va="center", fontsize=8, zorder=5, clip_on=True)
        names = [" " + label(setting, 30), "allowed by these clauses"][: len(shown)]
        axes.legend(shown, names, loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2)
        _tidy(axes)
        for axis, (low, high) in ((axes.xaxis, region["x_range"]), (axes.yaxis, region["y_range"])):
            if high < 200 * low:
                axis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        return to_svg(figure, name, caption)


def _boundary(axes: Axes, line: Json, colour: str) -> None:
    x, y = line["x"], line["y"]
    # Ticks are drawn to the left of the direction of travel, and belong on the excluded side.
    left = {
        "above": x[-1] - x[0],
        "below": x[0] - x[-1],
        "left": y[-1] - y[0],
        "right": y[0] - y[-1],
    }
    ticks = TickedStroke(angle=-90 if left[line["allowed"]] > 0 else 90, spacing=9, length=0.4)
    axes.plot(x, y, color=colour, lw=0.5, path_effects=[ticks])
    axes.plot(x, y, color=colour, lw=1.2)


def _name_places(region: Json) -> Iterator[NDArray[np.float64]]:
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

"""A quantity between its bounds, and the ratios of statements that hide a constant.

An upper bound is solid and a lower one dashed, and every line is named at its end, so that a plot
reads in grey. Lengths are in points.
"""

from __future__ import annotations

import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from theorycheck.core.cache import pure
from theorycheck.core.numbers import short_number
from theorycheck.report.drawing.bounds import Bound, Numbers, Quantity, Ratio
from theorycheck.report.drawing.canvas import canvas, colour, label, tick, tidy, to_svg
from theorycheck.report.drawing.layout import spread

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_WIDTH, _LEFT, _NAMES, _LINE = 384, 56, 104, 11
_VALUES, _BETWEEN = 112, 26
_DASHES = {"upper": "-", "lower": (0, (4, 2)), "stated": (0, (1, 1.5))}


@dataclass(frozen=True)
class Words:
    """What a figure says. `name` must be safe in an id."""

    name: str
    title: str
    subtitle: str
    caption: str

    @property
    def lines(self) -> tuple[list[str], list[str]]:
        return (
            textwrap.wrap(label(self.title, 130), 54),
            textwrap.wrap(label(self.subtitle, 400), 76),
        )

    @property
    def height(self) -> float:
        title, subtitle = self.lines
        return 16 + 14 * len(title) + _LINE * len(subtitle)


def _heading(figure: Figure, words: Words) -> None:
    title, subtitle = words.lines
    height = figure.get_figheight() * 72
    for k, line in enumerate(title):
        figure.text(8 / _WIDTH, 1 - (16 + 14 * k) / height, line, size=11, weight="bold")
    for k, line in enumerate(subtitle):
        top = 16 + 14 * len(title) + _LINE * k
        figure.text(8 / _WIDTH, 1 - top / height, line, color=colour("faint"))


def _axes(figure: Figure, left: float, bottom: float, width: float, height: float) -> Axes:
    across, up = figure.get_size_inches() * 72
    return figure.add_axes((left / across, bottom / up, width / across, height / up))


@dataclass(frozen=True)
class Panel:
    """The bounds of one form, each with the lines of its name."""

    title: str
    names: Mapping[Bound, Sequence[str]]
    ink: str
    refutes: bool
    """Whether a crossing here is a refutation. Otherwise it is marked in grey."""

    @property
    def height(self) -> float:
        return max(78, _LINE * (1 + sum(len(lines) + 0.5 for lines in self.names.values())))


@pure
def bounds_plot(quantity: Quantity, symbol: str, panels: Sequence[Panel], words: Words) -> str:
    """The values, and beneath them for each form the bounds' distances from the quantity."""
    top = 34 + _VALUES + sum(panel.height + _BETWEEN for panel in panels)
    with canvas(_WIDTH / 72, (words.height + _LINE + 2 + top) / 72) as figure:
        _heading(figure, words)
        bottom, width = top - _VALUES, _WIDTH - _LEFT - _NAMES
        whole = last = _axes(figure, _LEFT, bottom, width, _VALUES)
        whole.plot(quantity.step, quantity.values, color=colour("ink"), lw=1.6, zorder=4)
        run = [f"{label(symbol)} in the run" if len(symbol) <= 10 else "the run"], colour("ink")
        for panel in panels:
            last.tick_params(labelbottom=False)
            bottom -= panel.height + _BETWEEN
            (last := _axes(figure, _LEFT, bottom, width, panel.height)).sharex(whole)
            _panel(whole, last, quantity, panel)
            ends = [
                (_offset(bound), name, colour(panel.ink)) for bound, name in panel.names.items()
            ]
            _name_ends(last, [(np.zeros(1), *run), *ends])
        last.set_xlabel("step")
        whole.set_title(f"Value of {label(symbol, 40)}", loc="left", size=9, pad=5, weight="bold")
        _logarithmic(whole, [quantity.values, *(bound.values for bound in quantity.bounds)])
        tidy(whole, ticks=4)
        named = [
            (b.values, [f"{'crossed ' * b.crossed}{b.side} bound"], colour(panel.ink))
            for panel in panels
            for b in panel.names
            if (b.crossed or len(panels) == 1) and b.side != "stated"
        ]
        _name_ends(whole, [(quantity.values, *run), *named[:5]])
        return to_svg(figure, words.name, words.caption)


def _panel(whole: Axes, gaps: Axes, quantity: Quantity, panel: Panel) -> None:
    gaps.set_title(panel.title, loc="left", size=9, pad=5, color=colour(panel.ink), weight="bold")
    gaps.plot(quantity.step, np.zeros_like(quantity.step), color=colour("ink"), lw=1.6)
    for bound in panel.names:
        line: dict[str, Any] = {"color": colour(panel.ink), "ls": _DASHES[bound.side], "lw": 1.1}
        whole.plot(quantity.step, bound.values, **line)
        gaps.plot(bound.step, _offset(bound), **line)
        if bound.crossed:
            _crossing(whole, gaps, quantity, bound, refutes=panel.refutes)
    gaps.margins(y=0.12)
    _scale(gaps, [*panel.names])
    for side in {bound.side for bound in panel.names if bound.crossed} - {"stated"}:
        _proper_side(gaps, side, [*panel.names])


def _proper_side(gaps: Axes, side: str, bounds: Sequence[Bound]) -> None:
    """Where no line is on the side that a bound belongs on, make room there and say so."""
    sign = 1 if side == "upper" else -1
    if gaps.get_yscale() != "linear" or any((sign * _offset(b) > 0).any() for b in bounds):
        return
    far = gaps.get_ylim()[sign < 0]
    gaps.set_ylim(*sorted((far, -0.36 * far)))
    note = f"{'an' if sign > 0 else 'a'} {side} bound belongs on this side"
    place: dict[str, Any] = {"transform": gaps.get_yaxis_transform(), "va": "center"}
    gaps.text(0.5, -0.19 * far, note, ha="center", size=8.5, color=colour("faint"), **place)


def _offset(bound: Bound) -> Numbers:
    """In per cent, on the side of the quantity where the bound lies."""
    return bound.slack * (100 if bound.side == "upper" else -100)


def _crossing(whole: Axes, gaps: Axes, quantity: Quantity, bound: Bound, *, refutes: bool) -> None:
    ink = colour("printed" if refutes else "faint")
    shade: dict[str, Any] = {"color": ink, "alpha": 0.22, "lw": 0}
    beyond = (quantity.values - bound.values) * (-1 if bound.side == "lower" else 1) > 0
    failing = np.interp(quantity.step, bound.step, bound.fails) > 0
    where = failing & (beyond | (bound.side == "stated"))
    whole.fill_between(quantity.step, quantity.values, bound.values, where=[*where], **shade)
    gaps.fill_between(bound.step, _offset(bound), where=[*bound.fails], **shade)
    mark: dict[str, Any] = {"marker": "X", "ms": 10, "mfc": ink, "mec": colour("paper")}
    if not refutes:
        mark = {"marker": "o", "ms": 7, "mfc": colour("paper"), "mec": ink, "mew": 1.5}
    at = bound.deepest
    gaps.plot(bound.step[at], _offset(bound)[at], zorder=6, clip_on=False, **mark)
    near = np.abs(quantity.step - bound.step[at]).argmin()
    if where[near]:  # the entry that is followed need not be the one that fails there
        whole.plot(quantity.step[near], bound.values[near], zorder=6, clip_on=False, **mark)


def _scale(gaps: Axes, bounds: Sequence[Bound]) -> None:
    widest = max(np.nanmax(np.abs(bound.slack), initial=0) for bound in bounds)
    depths = [-bound.slack[bound.deepest] for bound in bounds if bound.crossed]
    # On an even scale, a shallow crossing would vanish beside a distant bound.
    if 0 < (depth := min(depths, default=0)) < widest / 12:
        gaps.set_yscale("symlog", linthresh=100 * depth, linscale=np.log10(widest / depth) / 2)
        near, far = (float(f"{100 * size:.0e}") for size in (depth, widest))
        low, high = gaps.get_ylim()
        gaps.minorticks_off()
        gaps.set_yticks([y for y in (-far, -near, 0, near, far) if low <= y <= high])
    elif not widest:
        gaps.set_ylim(-1, 1)
    tidy(gaps, ticks=4)
    gaps.yaxis.set_major_formatter(lambda y, _: f"{'+' * bool(y > 0)}{tick(y)}%")


def _logarithmic(axes: Axes, lines: Sequence[Numbers]) -> None:
    """Where all is positive, and on an even scale one line would mostly lie on the axis."""
    drawn = [line[np.isfinite(line)] for line in lines if np.isfinite(line).any()]
    if (
        drawn
        and min(map(min, drawn)) > 0
        and min(map(np.median, drawn)) < max(map(max, drawn)) / 200
    ):
        axes.set_yscale("log")


def _name_ends(axes: Axes, lines: Sequence[tuple[Numbers, Sequence[str], str]]) -> None:
    """Name each line in the right margin, as near to its end as the other names allow."""
    axes.set_ylim(axes.get_ylim())
    to_share = axes.get_yaxis_transform() + axes.transAxes.inverted()
    height = axes.bbox.height * 72 / axes.figure.dpi
    drawn = (y[np.isfinite(y)] for y, _, _ in lines)
    ends = {k: to_share.transform((1, y[-1]))[1] if y.size else 0 for k, y in enumerate(drawn)}
    heights = {k: _LINE * len(lines[k][1]) for k in ends}
    places = spread({k: end * height for k, end in ends.items()}, heights, height, gap=_LINE / 2)
    for k, (_, name, ink) in enumerate(lines):
        leader = (1.0, 1.045), (ends[k], places[k] / height)
        axes.plot(*leader, transform=axes.transAxes, color=ink, lw=0.5, clip_on=False)
        for row, line in enumerate(name):
            y = (places[k] + heights[k] / 2 - _LINE * (row + 0.75)) / height
            text = axes.text(1.055, y, line, transform=axes.transAxes, color=ink, size=8.5)
            text.set_fontweight("bold" if line.startswith("✗") else "normal")


@pure
def ratios_plot(panels: Sequence[tuple[str, Sequence[Ratio]]], words: Words) -> str:
    """A small plot for each named statement, with the largest value of its ratios marked."""
    columns = min(2, len(panels))
    rows, pitch = -(-len(panels) // columns), 104 if columns > 1 else 170
    with canvas(_WIDTH / 72, (words.height + rows * pitch + 14) / 72) as figure:
        _heading(figure, words)
        for k, (name, found) in enumerate(panels):
            row, column = divmod(k, columns)
            left, bottom = 46 + column * _WIDTH / 2, 36 + (rows - 1 - row) * pitch
            axes = _axes(figure, left, bottom, _WIDTH / columns - 62, pitch - 42)
            _ratios(axes, label(name, 36 // columns + 2), found)
            axes.set_xlabel("step" * (k + columns >= len(panels)))
        return to_svg(figure, words.name, words.caption)


def _ratios(axes: Axes, name: str, found: Sequence[Ratio]) -> None:
    peaks = []
    for k, ratio in enumerate(found):
        dashes = list(_DASHES.values())[k % len(_DASHES)]
        axes.plot(ratio.step, ratio.values, color=colour("repaired"), ls=dashes, lw=1.4)
        if np.isfinite(ratio.values).any():
            at = np.nanargmax(ratio.values)
            peaks.append((float(ratio.values[at]), ratio.step[at]))
    axes.set_title(name, loc="left", size=9, weight="bold", pad=5)
    _logarithmic(axes, [ratio.values for ratio in found])
    needed = ""
    if peaks:
        most, step = max(peaks)
        axes.plot(step, most, "o", ms=4, color=colour("ink"), clip_on=False, zorder=4)
        needed = f"K = {short_number(most, 3)}"
        if axes.get_yscale() == "linear":
            axes.set_ylim(0, 1.12 * most or 1)
    if any(ratio.defeated for ratio in found):
        needed = "no K will do"
    axes.set_title(needed, loc="right", size=9, pad=5)
    tidy(axes, ticks=3)

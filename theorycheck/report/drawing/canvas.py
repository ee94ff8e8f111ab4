"""matplotlib figures as SVG that can share a page, follow its dark mode, and be read aloud.

matplotlib is slow to import, and a report whose plots are cached does without it.
"""

from __future__ import annotations

import html
import io
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.resources import files
from typing import TYPE_CHECKING

import numpy as np

from theorycheck.core.display import for_xml
from theorycheck.core.numbers import short_number

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

FONTS = "Helvetica, Arial, sans-serif"
"""A machine that lacks the first two has the wider DejaVu, for which the layouts leave room."""
_GREEK = "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi omicron pi rho"
_GREEK += " varsigma sigma tau upsilon phi chi psi omega"
_SYMBOLS = {name: chr(ord("α") + k) for k, name in enumerate(_GREEK.split())}
_SYMBOLS |= {"^2": "²", "^3": "³", "*": "·", "-": "−", "<=": "≤", ">=": "≥"}
_INKS = ("ink", "paper", "rule", "faint", "printed", "repaired")


def _palette() -> dict[str, list[str]]:
    """The page's colours by name, each for a light background and then for a dark one."""
    sheet = (files("theorycheck.report") / "assets" / "page.css").read_text(encoding="utf-8")
    found: dict[str, list[str]] = {}
    for name, value in re.findall(r"--([\w-]+): *(#[0-9a-f]+)", sheet):
        found.setdefault(name, []).append(value if value[4:] else re.sub(r"(\w)", r"\1\1", value))
    return found


_PALETTE = _palette()


def colour(name: str) -> str:
    """A colour for matplotlib, which `to_svg` turns back into the page's variable."""
    return _PALETTE[name][0]


def variable(name: str) -> str:
    return f"var(--{name}, {colour(name)})"


_STYLE = {
    "svg.fonttype": "none",
    "svg.hashsalt": "theorycheck",
    "figure.facecolor": colour("paper"),
    "axes.facecolor": "none",
    "text.parse_math": False,
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 10,
    "legend.frameon": False,
    "legend.fontsize": 8.5,
    "grid.color": colour("rule"),
    "grid.linewidth": 0.5,
    **dict.fromkeys(("text.color", "axes.edgecolor", "axes.labelcolor"), colour("ink")),
    **dict.fromkeys(("xtick.color", "ytick.color"), colour("ink")),
}


@contextmanager
def canvas(width: float, height: float) -> Iterator[Figure]:
    """A figure in our style, whatever the user's own is. Save it before leaving the block."""
    import matplotlib.style
    from matplotlib.figure import Figure

    # The reader's browser sets the text, so a glyph that matplotlib's font lacks is no loss.
    with (
        matplotlib.style.context(["default", _STYLE]),
        warnings.catch_warnings(action="ignore", category=UserWarning),
        np.errstate(over="ignore"),  # matplotlib tries a tick past the end of a vast axis
    ):
        yield Figure(figsize=(width, height))


def label(text: str, most: int = 64) -> str:
    line = for_xml(text)
    return line if len(line) <= most else line[: most - 1] + "…"


def in_symbols(text: str) -> str:
    """A formula's text as it is read: `(R/gamma)^2` is (R/γ)²."""
    return re.sub(r"\^?[\w.]+|[*-]|[<>]=", lambda word: _SYMBOLS.get(word[0], word[0]), text)


def tidy(axes: Axes, ticks: int = 5) -> None:
    from matplotlib.ticker import FuncFormatter, MaxNLocator, NullFormatter

    axes.grid(True)
    axes.set_axisbelow(True)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(FuncFormatter(lambda value, _: tick(value)))
        axis.set_minor_formatter(NullFormatter())
        if axis.get_scale() == "linear":
            axis.set_major_locator(MaxNLocator(ticks, steps=[1, 2, 5, 10]))


def tick(value: float) -> str:
    return short_number(float(value), 7).replace("-", "−")


def picture(width: float, height: float, description: str, attributes: str, body: str) -> str:
    """An SVG element. As a file of its own it has no page to follow, so it has its dark colours."""
    used = sorted(set(re.findall(r"var\(--([\w-]+),", attributes + body)) & set(_PALETTE))
    dark = ";".join(f"--{name}:{_PALETTE[name][-1]}" for name in used)
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width:g}" height="{height:g}" '
        f'aria-label="{html.escape(label(description, 1000))}" {attributes}><style>'
        f"@media screen and (prefers-color-scheme:dark){{svg:root{{{dark}}}}}</style>{body}</svg>"
    )


def to_svg(figure: Figure, name: str, description: str) -> str:
    """`name` must be safe in an id. It keeps this figure's ids apart from its neighbours'."""

    def adapted(tag: re.Match[str]) -> str:
        markup = re.sub(r'^<g id="[^"]*"', "<g", re.sub(r"\s+", " ", tag[0]))
        markup = re.sub(r'( id="|url\(#|href="#)', rf"\g<1>{name}-", markup)
        markup = re.sub(r"(font(?:-family)?: [^;\"']*)'DejaVu Sans'[^;\"]*", rf"\1{FONTS}", markup)
        markup = re.sub(r"(\.\d\d)\d+", r"\1", markup) if markup.startswith("<path") else markup
        for ink in _INKS:
            markup = markup.replace(f": {colour(ink)}", f": {variable(ink)}")
        return markup.replace("xlink:href", "href")

    figure.savefig(stream := io.StringIO(), format="svg", metadata={"Date": None})
    # What comes before this is metadata, and a style that would apply to the whole page.
    body = stream.getvalue().partition("</defs>")[2]
    body = re.sub(r">\s+<", "><", re.sub("<[^>]*>", adapted, body)).strip()
    width, height = figure.get_size_inches() * 72
    attributes = f'viewBox="0 0 {width:g} {height:g}" role="img" stroke-linejoin="round"'
    return picture(width * 1.5, height * 1.5, description, attributes, body.removesuffix("</svg>"))

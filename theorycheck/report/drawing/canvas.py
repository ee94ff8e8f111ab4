"""matplotlib figures as SVG that can share a page, follow its dark mode, and be read aloud."""

import html
import io
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import matplotlib.style
import numpy as np
from matplotlib.figure import Figure

from theorycheck.report.document import for_xml

INK, PAPER, RULE = "#1b1f24", "#ffffff", "#d3d8de"
PRINTED, REPAIRED, BAND, ALLOWED = "#c2410c", "#0b62c4", "#cfe3fb", "#c9ecd2"
_VARIABLES = {
    INK: "ink", PAPER: "paper", RULE: "rule", PRINTED: "printed", REPAIRED: "repaired",
    BAND: "mended", ALLOWED: "proved",
}  # fmt: skip
_STYLE = {
    "svg.fonttype": "none",
    "svg.hashsalt": "theorycheck",
    "text.parse_math": False,
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 10,
    "legend.frameon": False,
    "legend.fontsize": 8.5,
    "grid.color": RULE,
    "grid.linewidth": 0.5,
    **dict.fromkeys(("text.color", "axes.edgecolor", "axes.labelcolor"), INK),
    **dict.fromkeys(("xtick.color", "ytick.color"), INK),
}


@contextmanager
def canvas(width: float, height: float) -> Iterator[Figure]:
    """A figure in our style, whatever the user's own is. Save it before leaving the block."""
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


def opening_tag(width: float, height: float, description: str, attributes: str) -> str:
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width:g}" height="{height:g}" '
        f'aria-label="{html.escape(label(description, 1000))}" {attributes}>'
    )


def to_svg(figure: Figure, name: str, description: str) -> str:
    """`name` must be safe in an id. It keeps this figure's ids apart from its neighbours'."""

    def adapted(tag: re.Match[str]) -> str:
        markup = re.sub(r'^<g id="[^"]*"', "<g", re.sub(r"\s+", " ", tag[0]))
        markup = re.sub(r'( id="|url\(#|href="#)', rf"\g<1>{name}-", markup)
        markup = re.sub(
            r"(font(?:-family)?: [^;\"']*)'DejaVu Sans'[^;\"]*", r"\1sans-serif", markup
        )
        markup = re.sub(r"(\.\d\d)\d+", r"\1", markup) if markup.startswith("<path") else markup
        for colour, variable in _VARIABLES.items():
            markup = markup.replace(colour, f"var(--{variable}, {colour})")
        return markup.replace("xlink:href", "href")

    figure.savefig(stream := io.StringIO(), format="svg", metadata={"Date": None})
    # What comes before this is metadata, and a style that would apply to the whole page.
    body = stream.getvalue().partition("</defs>")[2]
    body = re.sub(r">\s+<", "><", re.sub("<[^>]*>", adapted, body)).strip()
    width, height = figure.get_size_inches() * 72
    attributes = f'viewBox="0 0 {width:g} {height:g}" role="img" stroke-linejoin="round"'
    return opening_tag(width * 1.5, height * 1.5, description, attributes) + body

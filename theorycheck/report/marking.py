"""Where two formulas differ, marked in MathML."""

from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import groupby
from xml.etree import ElementTree

from theorycheck.core.cache import pure
from theorycheck.report.spacing import converted
from theorycheck.report.wrapping import wrapped

_ROWS = ("mrow", "mstyle")
"""Where parts may be grouped. Elsewhere their places have meanings, as in a fraction."""


def _differing(old: Sequence[str], new: Sequence[str]) -> tuple[set[int], set[int]]:
    """The positions on each side that the other lacks."""
    blocks = SequenceMatcher(None, old, new, autojunk=False).get_matching_blocks()
    return (
        set(range(len(old))) - {block.a + k for block in blocks for k in range(block.size)},
        set(range(len(new))) - {block.b + k for block in blocks for k in range(block.size)},
    )


def _symbols(element: ElementTree.Element) -> list[ElementTree.Element]:
    return [leaf for leaf in element.iter() if leaf.text and not len(leaf)]


def _mark(element: ElementTree.Element, changed: set[ElementTree.Element]) -> None:
    """Mark the largest stretches that are changed throughout."""

    def is_changed(part: ElementTree.Element) -> bool:
        return bool(symbols := _symbols(part)) and changed.issuperset(symbols)

    parts: list[ElementTree.Element] = []
    for whole, group in groupby(element, is_changed):
        stretch = list(group)
        if whole and len(stretch) > 1 and element.tag in _ROWS:
            (row := ElementTree.Element("mrow")).extend(stretch)
            stretch = [row]
        for part in stretch:
            if whole:
                part.set("class", "changed")
            else:
                _mark(part, changed)
        parts += stretch
    element[:] = parts


@pure
def marked_mathml(old: str, new: str) -> tuple[str, str]:
    """Two LaTeX formulas as MathML, with the class `changed` on the symbols that differ."""
    roots = [converted(old), converted(new)]
    leaves = list(map(_symbols, roots))
    spelled = ([leaf.text or "" for leaf in side] for side in leaves)
    for root, side, places in zip(roots, leaves, _differing(*spelled), strict=True):
        _mark(root, {side[place] for place in places})
    before, after = (wrapped(root, display=True) for root in roots)
    return before, after

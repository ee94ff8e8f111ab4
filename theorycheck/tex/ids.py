"""Ids that stay with their formulas when the paper changes, so that the author's edits do too."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from difflib import SequenceMatcher
from itertools import count

Origin = Sequence[str]
"""The group that an id was given in, and the LaTeX that it was given to."""
_ALIKE = 0.6


class Ids:
    def __init__(
        self, before: Mapping[str, Origin], taken: Sequence[str], labels: Sequence[str]
    ) -> None:
        self.origins: dict[str, Origin] = {}
        self._before, self._labels = before, set(labels)
        self._others = set(taken) - set(before)
        self._groups: dict[str, list[str]] = defaultdict(list)
        for id, (group, _) in before.items():
            self._groups[group].append(id)

    def give(self, group: str, entries: Sequence[tuple[str, str, str]]) -> list[str]:
        """An id for each label, LaTeX and stem. A new one is its label, or the stem numbered."""
        old = [id for id in self._groups[group] if id not in self._labels]
        free = [k for k, (label, _, _) in enumerate(entries) if label not in self._before]
        pairs = _matched([self._before[id][1] for id in old], [entries[k][1] for k in free])
        kept = {free[new]: old[earlier] for earlier, new in pairs}
        found, numbers = [], defaultdict[str, Iterator[int]](lambda: count(1))
        for k, (label, latex, stem) in enumerate(entries):
            id = kept.get(k) or label
            while not id or id in self.origins or id in self._others:
                id = f"{stem}{next(numbers[stem])}"
                id *= id not in self._before and id not in self._labels
            self.origins[id] = group, latex
            found.append(id)
        return found


def _matched(old: Sequence[str], new: Sequence[str]) -> Iterator[tuple[int, int]]:
    """Those that are unchanged, wherever they now stand, and then those that are much alike."""
    places: dict[str, list[int]] = defaultdict(list)
    for k, text in reversed(list(enumerate(old))):
        places[text].append(k)
    same = {k: places[text].pop() for k, text in enumerate(new) if places[text]}
    yield from ((earlier, k) for k, earlier in same.items())
    left = set(range(len(old))) - set(same.values())
    changed = [k for k in range(len(new)) if k not in same]
    near = ((e, k) for e in sorted(left)[:60] for k in changed[:60])
    scored = [
        (SequenceMatcher(None, old[e][:400], new[k][:400], False).ratio(), e, k) for e, k in near
    ]
    for ratio, earlier, k in sorted(scored, reverse=True):
        if ratio >= _ALIKE and earlier in left and k not in same:
            left.remove(same.setdefault(k, earlier))
            yield earlier, k

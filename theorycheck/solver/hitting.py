"""Smallest sets that meet every one of some others."""

from collections.abc import Sequence


def smallest_hitting_set(
    sets: Sequence[frozenset[str]], order: Sequence[str]
) -> tuple[str, ...] | None:
    """None if one of the sets is empty. Among equals, later members of `order` are preferred."""
    if not all(sets):
        return None
    found = next(f for size in range(len(order) + 1) if (f := hit(sets, order, size)) is not None)
    return tuple(name for name in order if name in found)


def hit(sets: Sequence[frozenset[str]], order: Sequence[str], size: int) -> frozenset[str] | None:
    """A set of at most `size` members that meets them all, if there is one."""
    if not sets or size <= 0:
        return None if sets or size < 0 else frozenset()
    narrowest = min(sets, key=len)
    for name in (name for name in reversed(order) if name in narrowest):
        if (rest := hit([s for s in sets if name not in s], order, size - 1)) is not None:
            return rest | {name}
        sets = [s - {name} for s in sets]  # every choice with this name has now been tried
    return None

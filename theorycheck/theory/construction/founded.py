"""That definitions which go round in a circle use only earlier steps, and so have a solution."""

from collections.abc import Iterator, Mapping
from graphlib import CycleError, TopologicalSorter
from typing import Any

from theorycheck.core.errors import InputError
from theorycheck.formula.tree import Applied, Binder, Member, Name, Number, Sum, children
from theorycheck.formula.whole.signature import Signature, Variable
from theorycheck.theory.construction.indices import Axes

Leads = Mapping[str, int | None]
"""For each index in force, the most by which it can be later than the step that is defined."""


def require_founded(signature: Signature, axes: Axes, time: str) -> None:
    same_step: dict[str, set[str]] = {}
    for name in sorted(signature.recursive & axes.keys()):  # the kernel checks a theory's own
        if time not in axes[name]:
            raise InputError(f"'{name}' is defined in a circle, and does not depend on the step.")
        circle = {x for x in signature.reached([name]) if name in signature.reached([x])}
        place, same_step[name] = axes[name].index(time), set()
        for rule in signature.families.get(name) or [signature.functions[name]]:
            slot = rule.pattern[place - len(axes[name])]
            leads = {time: -slot.offset} if isinstance(slot, Variable) else {}
            for used, lead in _uses(rule.body, leads, axes, time):
                if used in circle and (lead is None or lead > 0):
                    raise InputError(f"'{name}' uses {used} at a step that is not plainly earlier.")
                same_step[name] |= {used} if used in circle and lead == 0 else set()
    try:
        TopologicalSorter(same_step).prepare()
    except CycleError as error:
        raise InputError(f"These are defined in a circle: {' → '.join(error.args[1])}.") from None


def _uses(node: Any, leads: Leads, axes: Axes, time: str) -> Iterator[tuple[str, int | None]]:
    if isinstance(node, Binder):
        for loop in node.loops:
            yield from (use for end in loop.parts[:2] for use in _uses(end, leads, axes, time))
            leads = {**leads, loop.index: _lead(loop.high, leads)}
            yield from (use for test in loop.filters for use in _uses(test, leads, axes, time))
        yield from _uses(node.term, leads, axes, time)
        return
    base = node.parts[0] if isinstance(node, Member) else None
    name = node.function if isinstance(node, Applied) else getattr(base, "name", "")
    if time in (own := axes.get(name, ())):
        yield name, _lead(node.parts[own.index(time) - len(own)], leads)
    for part in children(node):
        yield from _uses(part, leads, axes, time)


def _lead(index: Any, leads: Leads) -> int | None:
    match index:
        case Name(name):
            return leads.get(name)
        case Sum((1, side), (rest, Number(value))) if value.denominator == 1:
            return None if (lead := _lead(rest, leads)) is None else lead + side * int(value)
    return None

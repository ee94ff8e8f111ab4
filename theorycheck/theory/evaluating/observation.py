"""What a model hands over to be tested: named measurements, in blocks of steps."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

Block = Callable[[str, str], Any]
"""`block(scope, name)` gives an array whose first axis is the step, or raises KeyError.

Arrays of one scope broadcast together. Some names are optional: `±x` is the rounding error of x,
`1 - x` is that difference without cancellation, `count` says how many points each one stands for
in a sum over its scope, and `weight` how many steps each row stands for in a running sum.
A block may cut its arrays down to a scope, or else give `scope:NAME`, which is true at its points.
"""
MEMBERS = "scope:"


def nothing(scope: str, name: str) -> Any:
    raise KeyError(name)


Approximation = Literal["nothing", "path", "states"]
"""With `path`, each state is possible and measured exactly, but not reached as the model would."""


@dataclass(frozen=True, kw_only=True)
class Observation:
    description: str = ""
    blocks: Iterable[Block]
    facts: Block = nothing
    """Measurements of the run as a whole, which premises may use."""
    readings: Mapping[str, Mapping[str, float]] = field(default_factory=lambda: {"": {}})
    """Alternative values for constants that the paper leaves open. Each is tried."""
    bounds: Callable[[], Mapping[str, tuple[float, float]]] = dict
    """What the data shows of the symbols that are known through `at_most`."""
    approximates: Approximation = "nothing"
    lacks: frozenset[str] = frozenset()
    """Measurements that it cannot give. A claim that names one is left undecided."""
    outside: tuple[str, ...] = ()
    """Premises of the whole analysis that this way of observing cannot be shown to meet."""


@dataclass(frozen=True)
class Symbolic:
    """Measurements derived from the model's definition by sympy, at small fixed sizes."""

    sizes: str
    symbols: Mapping[str, Any]
    block: Block


Expansions = Mapping[str, Callable[[], Iterable[Symbolic]]]
"""By the names that claims list in `tested_on`."""

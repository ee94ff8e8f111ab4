"""The ways in which a model can be observed, and the cases that a search tries in each."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from theorycheck.theory import Setting
from theorycheck.theory.claims import Claim
from theorycheck.theory.evaluating.observation import Observation

if TYPE_CHECKING:
    from hypothesis.strategies import SearchStrategy

_STEPS = 48


@dataclass(frozen=True)
class Case:
    """Everything that fixes an observation."""

    stage: str
    setting: Setting
    extras: Mapping[str, Any] = field(default_factory=dict)
    """Plain JSON. `draw` numbers the independent repeats of a random experiment."""

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        """Hypothesis prints each case that it tries, and would print the whole theory with it."""
        printer.text(repr(self))


@dataclass(frozen=True, kw_only=True)
class Reach:
    """How a stage follows the solver to valid settings far from the examples."""

    case: Callable[[Setting, Claim], Case | None]
    """The case to run for such a setting, by whichever engine can. None if none can."""
    symbols: tuple[str, ...] = ()
    """Those worth moving, if `case` chooses the others itself. Default: all."""
    unknown_cost: bool = False
    """Nothing is known of the model's cost or rounding out there, so go on with care."""


@dataclass(frozen=True, kw_only=True)
class Stage:
    """One way to observe a model."""

    observe: Callable[[Case, Any], Iterable[Observation]]
    """`observe(case, dtype)`. A counterexample is confirmed with a wider `dtype`."""
    cases: "Callable[[Claim], Sequence[SearchStrategy[Case]]] | None" = None
    """Cases that mostly meet the claim's premises: a strategy for each corner worth a visit.

    They share the budget equally, and come in order of how telling a counterexample would be.
    If a stage needs a setting and gives none, they come from the theory or the model's `strategy`.
    """
    reach: Reach | None = None
    cost: int = 1
    """A search tries this many times fewer cases here."""
    draws: Callable[[Setting], int] | None = None
    """If set, probability statements are tested here, on this many independent draws."""
    needs_setting: bool = True
    tracks_growth: bool = False
    """It measures `time`, and runs long enough to show whether a hidden constant grows with it."""


def magnitudes(low: float, high: float, *, digits: int = 2) -> "SearchStrategy[float]":
    """Short decimals, evenly spread in the logarithm, which shrink toward `low`.

    Hypothesis's own `floats` would put nearly all of them in the top decade.
    """
    from hypothesis.strategies import sampled_from

    exponents = (math.log10(low) + math.log10(high / low) * i / _STEPS for i in range(_STEPS + 1))
    return sampled_from(sorted({float(f"{10**exponent:.{digits}g}") for exponent in exponents}))

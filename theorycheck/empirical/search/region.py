"""Settings from all over the region that the assumptions allow, supplied by the solver.

A search near the examples misses what goes wrong only at a corner, or far out. So from one valid
setting, some symbols are aimed ever further away, and the solver moves the others to keep every
assumption true. A ray of such settings either ends on the boundary or shows an unbounded direction.
"""

import math
import random
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from functools import cache, cached_property, lru_cache

from theorycheck.core.errors import InputError
from theorycheck.core.verdict import Outcome
from theorycheck.formula.tree import Comparison, names
from theorycheck.solver.questions import question_of
from theorycheck.solver.settings import completed
from theorycheck.theory import Setting, Theory, catalog, load_setting
from theorycheck.theory.claims import Claim, Claims
from theorycheck.theory.evaluating.premises import Hypotheses, numbers_of, with_constants

Move = Mapping[str, Fraction]
"""The factor by which each of some symbols moves in one step. A negative one flips its sign."""
STEP = Fraction(8)
_STEPS = {"integer": 10, "other": 7}  # to 10⁹ times the start, and to 2·10⁶ times
_MIXED = 8  # rays along which several symbols move at once


def examples_of(theory: Theory) -> list[Setting]:
    paths = [catalog.example(theory.reference, name) for name in theory.examples]
    return [load_setting(path, theory=theory) for path in paths] or [Setting("", theory)]


class Region:
    def __init__(self, claims: Claims, conditions: Sequence[Comparison] = ()) -> None:
        """`conditions` on the symbols narrow it further."""
        self.claims, self._conditions = claims, conditions
        self._nearest = cache(self._solve)

    @cached_property
    def _example(self) -> Setting:
        examples, constants = examples_of(self.claims.theory), self.claims.theory.constants
        optional = {*constants, *self.claims.spare}
        complete = (with_constants(s) for s in examples if set(s.open) <= optional)
        valid = (s for s in complete if Hypotheses(self.claims, s).admits_a_run)
        return next(valid, examples[0])

    @cached_property
    def _template(self) -> Setting:
        """The example's options, and those of its values that follow others, as "2/n" does."""
        stated = self._example.stated
        opened = {name: None for name, value in stated.items() if not names(value)}
        return self._example.with_values(opened).scalar_part

    @cached_property
    def start(self) -> Setting | None:
        return self.nearest(self._example)

    def nearest(
        self, to: Setting, move: Move | None = None, fixed: Mapping[str, int] | None = None
    ) -> Setting | None:
        """A valid setting near `to` once it has moved, with exactly the `fixed` values."""
        values = numbers_of(to)
        targets = {n: Fraction(values[n]) for n in self._template.open if n in values}
        for name, factor in (move or {}).items():
            aim = (targets.get(name) or 1) * factor
            whole = self.claims.theory.symbols[name].type == "integer"
            targets[name] = Fraction(math.ceil(aim)) if whole else Fraction(f"{float(aim):.3g}")
        first = next(iter(move or ()), None)
        return self._nearest(tuple(targets.items()), first, tuple((fixed or {}).items()))

    def _solve(
        self,
        targets: Iterable[tuple[str, Fraction]],
        first: str | None,
        fixed: Iterable[tuple[str, int]],
    ) -> Setting | None:
        with suppress(InputError):
            setting = self._template.with_values(dict(fixed))
            question = question_of(setting).adding("", *map(setting.resolve, self._conditions))
            found = completed(setting, question, targets=dict(targets), first=first)
            return found and replace(
                self._example.restored(found), name="far", inferred=frozenset()
            )
        return None

    def moves(self, symbols: Sequence[str] = (), step: Fraction = STEP) -> list[Move]:
        """Each way in which one of the named symbols, or of all, can move alone."""
        declared = self.claims.theory.symbols
        return [
            {name: factor}
            for factor in (step, 1 / step, -step)
            for name in symbols or self._template.open
            if name in self._template.open and (factor > 0 or declared[name].span.low < 0)
            if name in self._example.stated or name not in self.claims.spare
        ]

    def rays(self, symbols: Sequence[str], seed: int) -> list[Iterator[Setting]]:
        alone, choices = self.moves(symbols), random.Random(seed)
        mixed = [
            {name: factor for move in choices.sample(alone, size) for name, factor in move.items()}
            for size in (2, 2, 3, len(alone)) * (_MIXED // 4)
            if size <= len(alone)
        ]
        distinct = {tuple(sorted(move.items())): move for move in (*alone, *mixed)}
        return [self._ray(self.start, move) for move in distinct.values()] if self.start else []

    def _ray(self, start: Setting, move: Move) -> Iterator[Setting]:
        last = start
        declared = self.claims.theory.symbols
        counts = all(declared[name].type == "integer" for name in move)
        for steps in range(1, _STEPS["integer" if counts else "other"] + 1):
            further = {name: factor * abs(factor) ** (steps - 1) for name, factor in move.items()}
            found = self.nearest(start, further)
            if found is None or all(found.values[name] == last.values[name] for name in move):
                return
            yield (last := found)

    def distance(self, setting: Setting) -> float:
        """The greatest factor by which a symbol that is no count differs from the start."""
        declared, here = self.claims.theory.symbols, numbers_of(setting)
        pairs = (
            (abs(float(value)), abs(float(here[name])))
            for name, value in numbers_of(self.start or setting).items()
            if declared[name].type != "integer" and value and here.get(name)
        )
        return float(max((max(pair) / min(pair) for pair in pairs), default=1))


def region_of(claims: Claims, claim: Claim) -> Region:
    """The region for a claim: narrowed by its premises and guards, where the start misses them."""
    whole = _region(claims, ())
    if whole.start is None:
        return whole
    named = (id for id in (*claim.premises, *claim.in_force) if id in claims.premises)
    stated = [claims.as_printed.expand(c) for id in named for c in claims.conditions_of(id)]
    hypotheses = Hypotheses(claims, whole.start)
    conditions = (*stated, *map(claim.expand, claim.when))
    return _region(claims, tuple(c for c in conditions if hypotheses.compare(c) is Outcome.FAILS))


@lru_cache(maxsize=32)
def _region(claims: Claims, conditions: tuple[Comparison, ...]) -> Region:
    return Region(claims, conditions)

"""Does one setting meet a theory's assumptions?

Two kinds of symbol may lack a value. An open constant is quantified: the whole holds if one value
meets every clause. A bounded symbol lies somewhere below its `at_most`, so each clause is read
twice: a strong reading that establishes it, and a weak one whose failure refutes it.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from fractions import Fraction
from itertools import islice, product
from typing import Any

from theorycheck.display import Block, Displayable, Heading, Math, Table
from theorycheck.errors import DomainError, located
from theorycheck.formula import rigorous
from theorycheck.formula.monotone import direction
from theorycheck.formula.printing import json_number, short_number
from theorycheck.formula.tree import (
    Comparison,
    Condition,
    Expr,
    names,
    number,
    quotient,
    substitute,
)
from theorycheck.theory.ranges import Allowed, Range, TooCloseError, allowed, intersection
from theorycheck.theory.setting import Setting
from theorycheck.theory.theory import Clause
from theorycheck.verdict import Outcome

Measured = Mapping[str, tuple[float, float]]
"""Lower and upper bounds, found on drawn data, for symbols otherwise known through `at_most`."""
Interval = tuple[Decimal | None, Decimal | None]


@dataclass(frozen=True)
class ClauseCheck:
    id: str
    formula: str
    latex: str
    outcome: Outcome
    have: Decimal | None
    """The left side."""
    relation: str
    need: Decimal | None
    """The right side."""
    slack: Decimal | None
    """The side that must be larger over the side that must be smaller."""
    note: str

    @property
    def needs(self) -> str:
        return self.relation if self.need is None else f"{self.relation} {short_number(self.need)}"

    def to_json(self) -> dict[str, Any]:
        numbers = {key: json_number(getattr(self, key)) for key in ("have", "need", "slack")}
        return vars(self) | numbers


@dataclass(frozen=True)
class Check(Displayable):
    setting: Setting = field(repr=False)
    outcome: Outcome
    clauses: tuple[ClauseCheck, ...]
    constants: Mapping[str, Interval | None]
    """The closure of each constant's working range, or None if no value works."""
    notes: tuple[str, ...]
    """Sentences on the constants: their ranges, or the clauses that leave none."""

    @property
    def failing(self) -> tuple[str, ...]:
        return tuple(clause.id for clause in self.clauses if clause.outcome is Outcome.FAILS)

    def blocks(self) -> Iterator[Block]:
        setting = self.setting
        yield Heading(f"{setting.name} against {setting.theory.name}: {self.outcome}")
        rows = [
            (
                c.id,
                Math(c.formula, c.latex),
                short_number(c.have),
                c.needs,
                short_number(c.slack),
                c.outcome,
            )
            for c in self.clauses
        ]
        yield Table(("clause", "formula", "have", "need", "slack", "outcome"), rows)
        yield from self.notes
        if unset := [name for name in setting.theory.constants if name in setting.open]:
            yield f"Sides and slacks are shown at {' = '.join(unset)} = 1."
        yield from (f"{c.id}: {c.note}" for c in self.clauses if c.note)
        if setting.inferred:
            yield f"Inferred, not given by the paper: {', '.join(sorted(setting.inferred))}."

    def to_json(self) -> dict[str, Any]:
        return {
            "schema": 1,
            "theory": self.setting.theory.name,
            "setting": self.setting.name,
            "values": self.setting.to_json(),
            "inferred": sorted(self.setting.inferred),
            "outcome": self.outcome,
            "clauses": [clause.to_json() for clause in self.clauses],
            "constants": {
                name: ends and [json_number(end) for end in ends]
                for name, ends in self.constants.items()
            },
            "notes": list(self.notes),
        }


@dataclass(frozen=True)
class _Reading:
    """A clause with only constants left. `strong` implies it, and it implies `weak`."""

    id: str
    strong: Condition | None
    weak: Condition | None
    note: str = ""


@dataclass(frozen=True)
class _Joint:
    outcome: Outcome
    surely: Mapping[str, Range]
    possibly: Mapping[str, Range]
    coupled: frozenset[str] = frozenset()


def check(setting: Setting, *, measured: Measured | None = None) -> Check:
    """Decide every assumption at a setting, in exact or interval arithmetic."""
    theory = setting.theory
    used = {name for c in theory.assumptions for name in _needed(setting, c.condition)}
    setting.require(name for name in setting.open if name in used - set(theory.constants))
    checker = _Checker(setting, measured or {})
    clauses = tuple(checker.clause(clause) for clause in theory.assumptions)
    outcome = Outcome.of_all(
        [checker.together(theory.assumptions).outcome, *(c.outcome for c in clauses)]
    )
    constants, notes = {}, []
    if theory.constants:
        free = _Checker(setting.with_values(dict.fromkeys(theory.constants)), measured or {})
        joint = free.together(theory.assumptions)
        for name in free.open:
            constants[name], note = _describe(name, joint, free, theory.assumptions)
            notes.append(note)
    return Check(setting, outcome, clauses, constants, tuple(notes))


def holds_together(
    setting: Setting, clauses: Sequence[Clause], *, measured: Measured | None = None
) -> Outcome:
    """Whether some value of the open constants meets all of `clauses`."""
    return _Checker(setting, measured or {}).together(clauses).outcome


def _needed(setting: Setting, condition: Condition) -> tuple[str, ...]:
    return names(setting.resolve(condition))


class _Checker:
    def __init__(self, setting: Setting, measured: Measured) -> None:
        self.setting, self.measured, self.theory = setting, measured, setting.theory
        self.open = [name for name in self.theory.constants if name in setting.open]
        rules = (self._read(c) for c in (*self.theory.domain, *self.theory.constraints))
        self.rules = [r for r in rules if r.weak and set() < set(names(r.weak)) <= set(self.open)]
        self.domains = dict.fromkeys(self.open, Range())
        self.domains = dict(self._join(self.rules).possibly)

    def _read(self, clause: Clause) -> _Reading:
        strong = weak = self.setting.resolve(clause.condition)
        for symbol in self.theory.bounded_in(strong):
            assert symbol.at_most
            hurts = direction(
                self.setting.resolve(clause.condition), symbol.name, self.theory.spans
            )
            high = self.setting.resolve(symbol.at_most)
            if hurts != -1 or not set(names(high)) <= set(self.open):
                reason = f"{symbol.name} is not stated, and its upper bound cannot settle this."
                return _Reading(clause.id, None, None, reason)
            if len(self.theory.bounded_in(weak)) == 1 and symbol.name in self.measured:
                low, high = (number(Fraction(end)) for end in self.measured[symbol.name])
                ends = " and ".join(map(short_number, self.measured[symbol.name]))
                note = f"On the drawn data {symbol.name} lies between {ends}."
                readings = (substitute(strong, {symbol.name: end}) for end in (high, low))
                return _Reading(clause.id, next(readings), next(readings), note)
            strong = substitute(strong, {symbol.name: high})
        if bounded := self.theory.bounded_in(weak):
            notes = (
                f"Uses an upper bound on {s.name}, which can establish the clause but never "
                f"refute it. {s.caveat}".strip()
                for s in bounded
            )
            return _Reading(clause.id, strong, None, " ".join(notes))
        return _Reading(clause.id, strong, weak)

    def together(self, clauses: Iterable[Clause]) -> _Joint:
        return self._join([*self.rules, *map(self._read, clauses)])

    def _join(self, readings: list[_Reading]) -> _Joint:
        try:
            return self._intersect(readings)
        except TooCloseError:
            nothing = dict.fromkeys(self.open, Range.nothing(""))
            return _Joint(Outcome.UNDECIDED, nothing, self.domains)

    def _intersect(self, readings: list[_Reading]) -> _Joint:
        outcomes, coupled = [], []
        limits: dict[str, list[Allowed]] = {n: [Allowed(d, d)] for n, d in self.domains.items()}
        for reading in readings:
            with located(reading.id):
                match names(reading.strong) if reading.strong else ():
                    case ():
                        outcomes.append(_decide(reading))
                    case (name,):
                        limits[name].append(self._allowed(reading, name))
                    case _:
                        coupled.append(reading)
        surely = {n: intersection(a.surely for a in found) for n, found in limits.items()}
        possibly = {n: intersection(a.possibly for a in found) for n, found in limits.items()}
        for name in self.open:
            if surely[name].empty:
                outcomes.append(Outcome.FAILS if possibly[name].empty else Outcome.UNDECIDED)
        if coupled and Outcome.of_all(outcomes) is not Outcome.FAILS:
            outcomes.append(self._couple(coupled, surely, possibly))
        tied = frozenset(name for r in coupled if r.strong for name in names(r.strong))
        return _Joint(Outcome.of_all(outcomes), surely, possibly, tied)

    def _allowed(self, reading: _Reading, name: str) -> Allowed:
        within = self.domains[name]
        strong, weak = (
            allowed(c, name, reading.id, within, self.theory.spans) if c and names(c) else None
            for c in (reading.strong, reading.weak if reading.weak != reading.strong else None)
        )
        assert strong
        if reading.weak == reading.strong:
            return strong
        return Allowed(strong.surely, weak.possibly if weak else within)

    def _couple(
        self, readings: list[_Reading], surely: Mapping[str, Range], possibly: Mapping[str, Range]
    ) -> Outcome:
        """Clauses in several open constants: refute at the kindest corner, or find a witness."""
        for weak in (reading.weak for reading in readings if reading.weak):
            ends = {
                name: {1: possibly[name].high, -1: possibly[name].low}.get(
                    direction(weak, name, self.theory.spans) or 0
                )
                for name in names(weak)
            }
            corner = {name: end.value for name, end in ends.items() if end}
            if len(corner) == len(ends) and _try(weak, corner) is Outcome.FAILS:
                return Outcome.FAILS
        strong = [reading.strong for reading in readings if reading.strong]
        used = sorted({name for condition in strong for name in names(condition)})
        for values in islice(product(*(surely[name].samples() for name in used)), 1024):
            point = dict(zip(used, values, strict=True))
            if all(_try(condition, point) is Outcome.HOLDS for condition in strong):
                return Outcome.HOLDS
        return Outcome.UNDECIDED

    def clause(self, clause: Clause) -> ClauseCheck:
        reading = self._read(clause)
        outcome = self._join([*self.rules, reading]).outcome
        shown = reading.weak if outcome is Outcome.FAILS else reading.strong
        note = reading.note
        if outcome is Outcome.UNDECIDED and not note:
            note = "Too close to call, or its open constants could not be isolated: set them."
        have, need, slack = self._sides(shown)
        condition = clause.condition
        relation = condition.operator if isinstance(condition, Comparison) else "whole"
        latex = self.theory.latex(condition)
        return ClauseCheck(
            clause.id, clause.text, latex, outcome, have, relation, need, slack, note
        )

    def _sides(self, condition: Condition | None) -> tuple[Decimal | None, ...]:
        if condition is None:
            return None, None, None
        condition = substitute(condition, dict.fromkeys(self.open, number(1)))
        try:
            sides = [rigorous.approximate(part) for part in condition.parts]
        except DomainError:  # a constant's domain may exclude 1
            return None, None, None
        if not isinstance(condition, Comparison):
            return sides[0], None, None
        if condition.operator == "==" or not all(s.is_finite() and s > 0 for s in sides):
            return *sides, None
        return *sides, rigorous.approximate(quotient(condition.larger, condition.smaller))


def _try(condition: Condition, values: Mapping[str, Expr]) -> Outcome:
    try:
        return rigorous.decide(substitute(condition, values))
    except DomainError:
        return Outcome.UNDECIDED


def _decide(reading: _Reading) -> Outcome:
    outcome = rigorous.decide(reading.strong) if reading.strong else Outcome.UNDECIDED
    if outcome is Outcome.HOLDS or reading.weak == reading.strong:
        return outcome
    refuted = reading.weak and rigorous.decide(reading.weak) is Outcome.FAILS
    return Outcome.FAILS if refuted else Outcome.UNDECIDED


def _describe(
    name: str, joint: _Joint, checker: _Checker, clauses: Sequence[Clause]
) -> tuple[Interval | None, str]:
    if joint.outcome is Outcome.FAILS:
        alone = [c.id for c in clauses if checker.together([c]).outcome is Outcome.FAILS]
        low, high = joint.possibly[name].low, joint.possibly[name].high
        if alone:
            verb = "fails" if len(alone) == 1 else "each fail"
            return None, f"No {name} works: {', '.join(alone)} {verb} for every {name}."
        if low and high and joint.possibly[name].empty:
            least, most = (short_number(rigorous.approximate(end.value)) for end in (low, high))
            needs = f"{low.clause} needs {name} {'≥>'[low.strict]} {least}"
            return (
                None,
                f"No {name} works: {needs}, and {high.clause} {name} {'≤<'[high.strict]} {most}.",
            )
        return None, f"No choice of the constants works, whatever {name} is."
    certain = joint.outcome is Outcome.HOLDS and name not in joint.coupled
    found = (joint.surely if certain else joint.possibly)[name]
    ends = [rigorous.approximate(end.value) if end else None for end in (found.low, found.high)]
    left = f"{short_number(ends[0])} {'≤<'[found.low.strict]} " if found.low else ""
    right = f" {'≤<'[found.high.strict]} {short_number(ends[1])}" if found.high else ""
    verdict = "works" if certain else "is necessary, and is not shown to be enough"
    limit = f" (the upper end is set by {found.high.clause})" if found.high else ""
    return (ends[0], ends[1]), f"{left}{name}{right} {verdict}{limit}."

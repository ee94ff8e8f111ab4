"""Is there one value of each open constant that meets several clauses?

A clause in one constant confines it to a range, and the ranges are intersected. A clause in several
confines each of them, with the others at their kindest ends. An empty range refutes. If ranges that
surely work do not settle the matter, only a point that meets every clause can.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice, product

from theorycheck.core.errors import DomainError, LimitError, located
from theorycheck.core.verdict import Outcome
from theorycheck.formula import limits, rigorous
from theorycheck.formula.monotone import direction, pinned
from theorycheck.formula.tree import Condition, Expr, names, substitute
from theorycheck.theory.isolating import Allowed, allowed
from theorycheck.theory.ranges import Range, TooCloseError, intersection
from theorycheck.theory.readings import ClauseReading, Measured, Readings, read_clause
from theorycheck.theory.setting import Setting
from theorycheck.theory.theory import Clause

_POINTS = 512
_COUPLED = 8
"""A clause in more constants than this is not used to confine them."""


@dataclass(frozen=True)
class Joint:
    outcome: Outcome
    possibly: Mapping[str, Range]
    """Each constant's range outside which nothing works."""
    surely: Mapping[str, Range]
    """Ranges in which every value works, for the constants that have one."""


class Quantifier:
    def __init__(self, setting: Setting, measured: Measured) -> None:
        self.setting, self.measured, self.spans = setting, measured, setting.theory.spans
        theory = setting.theory
        self.domains = {
            name: Range.of(self.spans[name], f"domain.{name}")
            for name in theory.constants
            if name not in setting.values
        }
        self._budget = limits.Budget()
        self._allowed: dict[ClauseReading, Allowed] = {}
        self._hopeless: set[ClauseReading] = set()
        """Those whose strong reading no value meets."""
        self._alone: dict[Readings, Outcome] = {}
        self._decided: dict[ClauseReading, Outcome] = {}
        self._rules: dict[str, list[ClauseReading]] = defaultdict(list)
        for clause in (*theory.domain, *theory.constraints) if self.domains else ():
            self._add_rule(clause)
        self.domains = dict(self.together([]).possibly)

    def _add_rule(self, clause: Clause) -> None:
        """Keep a domain or a constraint that limits the constants, and waits for nothing else."""
        scalar = self.setting.theory.signature.is_scalar(clause.condition)
        if scalar:
            unset = names(condition := self.setting.resolve(clause.condition))
        else:
            unset = self.setting.valuation.unset(clause.condition)
        if unset and all(name in self.domains for name in unset):
            rules = (
                [ClauseReading(clause.id, condition, condition)] if scalar else self._read(clause)
            )
            for name in unset:
                self._rules[name] += rules

    def _read(self, clause: Clause) -> Readings:
        with located(clause.id):
            readings = read_clause(self.setting, clause, self.measured)
            for condition in filter(None, (reading.strong for reading in readings)):
                self._budget.spend(condition)
        return readings

    def read(self, clauses: Sequence[Clause]) -> list[Readings]:
        theory = self.setting.theory
        if not theory.is_scalar:  # name all that is missing at once
            unset = self.setting.valuation.unset(*(clause.condition for clause in clauses))
            self.setting.require(name for name in unset if name not in self.domains)
        found = list(map(self._read, clauses))
        used = {name for reading in chain(*found) for name in reading.constants} - set(self.domains)
        self.setting.require(name for name in self.setting.open if name in used)
        return found

    def together(self, clauses: Iterable[Readings]) -> Joint:
        return self._join([*chain(*clauses)], self.domains)

    def alone(self, readings: Readings) -> Outcome:
        if readings not in self._alone:
            self._alone[readings] = self._join(readings, constants_of(readings)).outcome
        return self._alone[readings]

    @property
    def obstacles(self) -> list[str]:
        """Why a domain or a constraint could not be read as a limit on the constants."""
        rules = chain(*self._rules.values())
        return list(dict.fromkeys(f"{rule.id}: {rule.note}" for rule in rules if rule.note))

    def _join(self, readings: Sequence[ClauseReading], constants: Iterable[str]) -> Joint:
        rules: dict[ClauseReading, None] = {}
        for name in (involved := list(constants)):
            for rule in self._rules[name]:
                rules[rule] = None
                involved += [other for other in rule.constants if other not in involved]
        fixed = [self._decide(reading) for reading in (*rules, *readings) if not reading.constants]
        varying = [reading for reading in (*rules, *readings) if reading.constants]
        try:
            joint = self._confine(varying, involved)
        except TooCloseError:
            joint = Joint(Outcome.UNDECIDED, {name: self.domains[name] for name in involved}, {})
        return Joint(Outcome.of_all([*fixed, joint.outcome]), joint.possibly, joint.surely)

    def _decide(self, reading: ClauseReading) -> Outcome:
        if reading not in self._decided:
            with located(reading.id):
                outcome = rigorous.decide(reading.strong) if reading.strong else Outcome.UNDECIDED
                if outcome is not Outcome.HOLDS and reading.weak is not reading.strong:
                    refuted = reading.weak and rigorous.decide(reading.weak) is Outcome.FAILS
                    outcome = Outcome.FAILS if refuted else Outcome.UNDECIDED
            self._decided[reading] = outcome
        return self._decided[reading]

    def _confine(self, readings: list[ClauseReading], constants: list[str]) -> Joint:
        found = {name: [Allowed(self.domains[name], self.domains[name])] for name in constants}
        coupled = [reading for reading in readings if reading.constants[1:]]
        for reading in readings:
            if not reading.constants[1:]:
                found[reading.constants[0]].append(self._range(reading))
        possibly = {name: intersection(a.possibly for a in found[name]) for name in constants}
        for reading in coupled:
            if reading.weak:
                with located(reading.id):
                    self._narrow(reading.weak, reading.id, possibly)
        if any(values.empty for values in possibly.values()):
            return Joint(Outcome.FAILS, possibly, {})
        tied = {name for reading in coupled for name in reading.constants}
        surely = {n: intersection(a.surely for a in found[n]) for n in constants if n not in tied}
        surely = {name: values for name, values in surely.items() if not values.empty}
        left = [name for name in constants if name not in surely]
        if not self._hopeless.isdisjoint(readings):
            return Joint(Outcome.UNDECIDED, possibly, surely)
        conditions = [r.strong for r in readings if r.constants[0] not in surely]
        points = islice(product(*(possibly[name].samples() for name in left)), _POINTS)
        met = any(_meets(conditions, dict(zip(left, point, strict=True))) for point in points)
        return Joint(Outcome.HOLDS if met else Outcome.UNDECIDED, possibly, surely)

    def _range(self, reading: ClauseReading) -> Allowed:
        if reading not in self._allowed:
            (name,) = reading.constants
            within = self.domains[name]

            def solve(condition: Condition | None) -> Allowed:
                if not (condition and names(condition)):
                    return Allowed(Range.nothing(reading.id), within)
                with located(reading.id):
                    return allowed(condition, name, reading.id, within, self.spans)

            strong = solve(reading.strong)
            weak = strong if reading.weak is reading.strong else solve(reading.weak)
            with suppress(TooCloseError):
                if weak is not strong and (within & strong.possibly).empty:
                    self._hopeless.add(reading)
            self._allowed[reading] = Allowed(strong.surely, weak.possibly)
        return self._allowed[reading]

    def _narrow(self, weak: Condition, id: str, possibly: dict[str, Range]) -> None:
        shape, known = pinned(weak, self.spans)
        if len(constants := names(weak)) > _COUPLED or any(possibly[n].empty for n in constants):
            return
        kindest = {}
        for name in constants:
            helps, values = direction(shape, name, known), possibly[name]
            if helps and (end := values.high if helps > 0 else values.low):
                kindest[name] = end.value
        for name in constants:
            others = {other: value for other, value in kindest.items() if other != name}
            if len(others) == len(constants) - 1:
                with suppress(DomainError, LimitError):  # an open end may have no value
                    rest = substitute(weak, others)
                    possibly[name] = allowed(rest, name, id, possibly[name], self.spans).possibly


def constants_of(readings: Readings) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name for reading in readings for name in reading.constants))


def _meets(conditions: list[Condition | None], point: Mapping[str, Expr]) -> bool:
    try:
        return all(c and rigorous.decide(substitute(c, point)) is Outcome.HOLDS for c in conditions)
    except (DomainError, LimitError):
        return False

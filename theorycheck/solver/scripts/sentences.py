"""What a step, a claim or a hypothesis says in full, and the kernel's question for one step.

The free indices of a goal are symbols, and so arbitrary. Those of a hypothesis are quantified. The
steps have no end, so a hypothesis is given up to any last step, and a little beyond the goal's.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from theorycheck.formula.spans import Span
from theorycheck.formula.symbols import Symbol
from theorycheck.formula.tree import (
    Chance,
    Comparison,
    Compound,
    Condition,
    Expr,
    Loop,
    Name,
    Product,
    Quantified,
    names,
    number,
    quotient,
    walk,
)
from theorycheck.kernel.lemmas.abstraction import Abstraction
from theorycheck.theory.claims import Claim
from theorycheck.theory.construction import Construction, Step
from theorycheck.theory.construction.construction import LAST
from theorycheck.theory.construction.indices import one_of_values


@dataclass(frozen=True)
class Sentence:
    """At all indices at which the guards are true, so is each formula."""

    guards: tuple[Condition, ...]
    formulas: tuple[Condition, ...]

    @property
    def is_of_chance(self) -> bool:
        return any(
            isinstance(node, Chance) for c in (*self.guards, *self.formulas) for node in walk(c)
        )


def of_step(construction: Construction, printed: Claim, step: Step) -> Iterator[Sentence]:
    for scope in step.over or [""]:
        yield from _sentences(construction, printed, scope, step.when, step.formulas)


def of_claim(
    construction: Construction, claim: Claim, constants: Sequence[Expr] = ()
) -> Iterator[Sentence]:
    """`constants` are those that its formulas hide. One that is given none is left out."""
    left = iter(constants)
    parts: list[tuple[str, Condition]] = [(part.scope, part.condition) for part in claim.parts]
    scoped = parts or [("", goal) for goal in claim.goals]
    stated = [(scope, c) for scope, goal in scoped if (c := _explicit(goal, left))]
    for scope, group in groupby(stated, key=lambda pair: pair[0]):
        yield from _sentences(construction, claim, scope, claim.guards, [c for _, c in group])


def of_likely_claim(
    construction: Construction, claim: Claim, event: Sequence[Condition], constants: Sequence[Expr]
) -> Iterator[Sentence]:
    """That the claim is true in the event, and that the event has its share of the probability."""
    assert claim.probability
    whole = _joined("and", [construction.meaning(c, claim.definitions) for c in event])
    for sentence in of_claim(construction, claim, constants):
        yield replace(sentence, guards=(*sentence.guards, whole))
    share = quotient(
        construction.meaning(claim.probability, claim.definitions), number(1 + len(claim.jointly))
    )
    yield Sentence((), (Comparison("<=", (Chance("prob", (Compound("not", (whole,)),)), share)),))


def _explicit(goal: Condition, constants: Iterator[Expr]) -> Condition | None:
    if not (isinstance(goal, Comparison) and goal.hides_constant):
        return goal
    if (constant := next(constants, None)) is None:
        return None
    return Comparison("<=", (goal.smaller, Product((1, 1), (constant, goal.larger))))


def _sentences(
    construction: Construction,
    source: Claim,
    scope: str,
    guards: Iterable[Condition],
    formulas: Iterable[Condition],
) -> Iterator[Sentence]:
    """A formula is proved given the ranges of its sentence. It must not lean on an empty one."""

    def in_full(conditions: Iterable[Condition]) -> tuple[Condition, ...]:
        return tuple(construction.meaning(c, source.definitions) for c in conditions)

    def doubtful(formula: Condition) -> frozenset[str]:
        return construction.perhaps_empty.intersection(construction.elision.free(formula, *given))

    given = (*construction.within(scope), *in_full(guards))
    return (Sentence(given, tuple(group)) for _, group in groupby(in_full(formulas), key=doubtful))


def _joined(function: str, parts: Sequence[Condition]) -> Condition:
    return Compound(function, tuple(parts)) if parts[1:] else parts[0]


def _implied(guards: Iterable[Condition], formula: Condition) -> Condition:
    return _joined("or", [*(Compound("not", (guard,)) for guard in guards), formula])


def _ranges(construction: Construction, free: Iterable[str]) -> Iterator[Condition]:
    for name in free:
        index = construction.indices[name]
        if index.values:
            yield from one_of_values(Name(name), index.values)
        else:
            yield Comparison("<=", (index.low, Name(name)))
            yield Comparison("<=", (Name(name), index.high or LAST))


def universal(construction: Construction, sentence: Sentence) -> Iterator[Condition]:
    for formula in sentence.formulas:
        free = construction.elision.free(formula, *sentence.guards)
        listed = [name for name in free if construction.indices[name].values]
        loops = list(map(construction.loop, free))
        body = _implied([*_ranges(construction, listed), *sentence.guards], formula)
        yield Quantified("all", (body, *loops)) if loops else body


@dataclass(frozen=True)
class Obligation:
    sentence: Sentence
    cited: tuple[tuple[str, Sentence], ...]
    folded: frozenset[str]
    by_induction: bool

    def question(self, construction: Construction) -> tuple[Abstraction, Condition]:
        guards, goal = self.sentence.guards, _joined("and", self.sentence.formulas)
        if self.by_induction and (time := construction.time):
            moving = [guard for guard in guards if time in names(guard)]
            goal = Quantified("all", (_implied(moving, goal), Loop(time, (number(0), LAST))))
            guards = tuple(guard for guard in guards if guard not in moving)
        free = construction.elision.free(goal, *guards)
        ranges = (Comparison("<=", (number(0), LAST)), *_ranges(construction, free))
        given = [*(("range", c) for c in ranges), *(("when", guard) for guard in guards)]
        drawn = self.sentence.is_of_chance
        usable = (pair for pair in self.cited if drawn or not pair[1].is_of_chance)
        given += [(id, c) for id, cited in usable for c in universal(construction, cited)]
        while True:  # a domain may bring in more symbols, each with its own
            stated = (goal, *(condition for _, condition in given))
            used = [name for condition in stated for name in names(condition)]
            signature = construction.folded(self.folded, used, drawn=drawn)
            domains = [
                (f"domain.{name}", condition)
                for name, symbol in signature.symbols.items()
                for condition in universal(construction, Sentence((), symbol.domain))
            ]
            if not (new := [domain for domain in domains if domain not in given]):
                break
            given += new
        indices = {n: Symbol(n, "integer", "", n, (), Span()) for n in (*free, LAST.name)}
        return Abstraction(
            replace(signature, symbols={**signature.symbols, **indices}), given
        ), goal

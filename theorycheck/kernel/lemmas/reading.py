"""A formula as a term or a statement, with what it needs in order to have a value.

A comparison is read as "its sides are defined, and it is true". So a hypothesis gives those needs
as facts, and a goal must prove them. `not` is pushed inward first, so that it never turns a
comparison with no value into a true one. The language reads `or` and `any` from the left, so a goal
must also show that what stands before its true part has a value.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial, reduce
from typing import Any, Protocol, TypeVar

from theorycheck.formula import limits, tree
from theorycheck.formula.fold import Fold, Signed
from theorycheck.formula.operators import Function
from theorycheck.formula.printing import to_text
from theorycheck.formula.tree import Condition, Expr, Loop
from theorycheck.formula.whole.signature import Signature
from theorycheck.kernel.lemmas import binders, chance, gradients, linear, scalars, work
from theorycheck.kernel.lemmas.statements import (
    TRUE,
    Statement,
    at_most,
    below,
    compare,
    equal,
    every,
    indicator,
    psd,
    some,
)
from theorycheck.kernel.lemmas.terms import ONE, Atom, Term, number, product, total

T = TypeVar("T")


class UnreadError(Exception):
    """The kernel has no rules for this. The message completes "The kernel cannot read"."""


_FUNCTIONS: Mapping[str, Callable[..., Term]] = {
    "sqrt": scalars.root,
    "log": scalars.log,
    "exp": scalars.exp,
    "abs": scalars.absolute,
    "max": lambda *xs: reduce(scalars.maximum, xs),
    "min": lambda *xs: reduce(scalars.minimum, xs),
    "pi": scalars.pi,
    "floor": scalars.floor,
    "ceil": lambda x: -scalars.floor(-x),
    "factorial": scalars.factorial,
    "binomial": scalars.binomial,
    "dot": linear.dot,
    "norm": linear.norm,
    "@": linear.matmul,
    "outer": linear.outer,
    "transpose": linear.transpose,
    "trace": linear.trace,
    "opnorm": linear.opnorm,
    "det": linear.det,
    "inverse": linear.inverted,
    "identity": lambda like: linear.identity(like.shape[-1]),
}
_NEEDS: Mapping[str, Callable[..., Statement]] = {
    "sqrt": lambda x: at_most(0, x),
    "log": lambda x: below(0, x),
    "factorial": lambda n: at_most(0, n),
    "binomial": lambda n, k: at_most(0, n),
    "inverse": lambda x: ~equal(linear.det(x), 0),
}


class Names(Protocol):
    """What a reader asks of a lemma."""

    signature: Signature

    def symbol(self, name: str) -> Atom: ...
    def need_law(self, reader: "Reader", name: str, indices: tuple[Term, ...]) -> None: ...
    def member(self, reader: "Reader", name: str, indices: tuple[Term, ...]) -> Term: ...


class Reader(Fold[Term]):
    def __init__(self, names: Names, *, proving: bool) -> None:
        self.names, self.signature = names, names.signature
        self.proving = proving
        """Whether needs will be proved, so that too many is safe. If not, too few is."""
        self.bound: Mapping[str, Term] = {}
        self.needs: list[Statement] = []
        self._depth = 0

    @contextmanager
    def binding(self, bound: Mapping[str, Term]) -> Iterator[None]:
        outer, self.bound = self.bound, bound
        self._depth += 1
        try:
            limits.require_depth(self._depth)
            yield
        finally:
            self.bound, self._depth = outer, self._depth - 1

    def of(self, expr: Expr) -> Term:
        work.spend(2)
        return super().of(expr)

    def at(self, bound: Mapping[str, Term], expr: Expr) -> Term:
        with self.binding(bound):
            return self.of(expr)

    def apart(self, read: Callable[[], T]) -> tuple[T, Statement]:
        """What is read, and its needs, which are not added to the others."""
        outer, self.needs = self.needs, []
        try:
            return read(), every(self.needs)
        finally:
            self.needs = outer

    def statement(self, node: Condition, *, true: bool = True) -> Statement:
        """That the condition has a value, and that this is it."""
        if isinstance(node, tree.Quantified):
            found = self._quantified(node, node.loops, true)
            stops_early = (node.function == "any") == true
            return found & self._valued(node) if self.proving and stops_early else found
        if isinstance(node, tree.Compound) and node.function == "not":
            return self.statement(*node.parts, true=not true)
        if isinstance(node, tree.Compound) and node.function != "psd":
            parts = [self.statement(part, true=true) for part in node.parts]
            if (node.function == "and") == true:
                return every(parts)
            return some(parts) & self._reached([(part, true) for part in node.parts[:-1]])
        found, needs = self.apart(lambda: self._comparison(node))
        return needs & (found if true else ~found)

    def _reached(
        self, cases: Sequence[tuple[Condition, bool]], then: Statement = TRUE
    ) -> Statement:
        """For a goal: each condition has a value, up to the first that has the one beside it."""
        for node, stops in reversed(cases) if self.proving else ():
            then = self._valued(node) & (
                then if then == TRUE else self.statement(node, true=stops) | then
            )
        return then

    def _valued(self, node: Condition) -> Statement:
        """Enough for the condition to be true or false."""
        if isinstance(node, tree.Quantified):
            return self._valued_at_each(node, node.loops)
        if isinstance(node, tree.Compound) and node.function != "psd":
            return self._reached([(part, node.function == "or") for part in node.parts])
        return self.apart(lambda: self._comparison(node))[1]

    def _valued_at_each(self, node: tree.Quantified, loops: Sequence[Loop]) -> Statement:
        if not loops:
            return self._valued(node.term)
        loop, index = loops[0], binders.fresh()
        (low, high), needs = self.apart(lambda: (self.of(loop.low), self.of(loop.high)))
        with self.binding({**self.bound, loop.index: index.term}):
            inner = self._valued_at_each(node, loops[1:])
            body = self._reached([(test, False) for test in loop.filters], inner)
        return needs & binders.for_all(index, low, high, body)

    def _comparison(self, node: Condition) -> Statement:
        sides = list(map(self.of, node.parts))
        if isinstance(node, tree.Compound):
            return psd(*sides)
        if isinstance(node, tree.IsInteger):
            return equal(sides[0], scalars.floor(*sides))
        if node.hides_constant:
            raise UnreadError("a hidden constant")
        relation = equal if node.operator == "==" else below if node.strict else at_most
        return relation(*(sides[::-1] if node.operator.startswith(">") else sides))

    def _test(self, conditions: Sequence[Condition]) -> Statement:
        """The conditions as a test that chooses. That each is true or false joins the needs."""
        passed = TRUE
        for condition in conditions:
            said, needs = self.apart(partial(self._said, condition))
            if needs != TRUE and not isinstance(condition, tree.Comparison):  # it may stop early
                needs = self.statement(condition) | self.statement(condition, true=False)
            self.needs.append(passed.implies(needs))
            passed &= said
        return passed

    def _loop(self, loop: Loop, read: Callable[[], T]) -> tuple[tuple[Atom, Term, Term], Any, T]:
        """The index with its ends, the test of its filters, and the body. Needs are quantified."""
        index, low, high = binders.fresh(), self.of(loop.low), self.of(loop.high)
        with self.binding({**self.bound, loop.index: index.term}):
            test, testable = self.apart(lambda: self._test(loop.filters))
            body, needs = self.apart(read)
        self.needs.append(binders.for_all(index, low, high, testable & test.implies(needs)))
        return (index, low, high), test, body

    def _quantified(self, node: tree.Quantified, loops: Sequence[Loop], true: bool) -> Statement:
        if not loops:
            return self.statement(node.term, true=true)
        loop, index = loops[0], binders.fresh()
        (low, high), needs = self.apart(lambda: (self.of(loop.low), self.of(loop.high)))
        universal = (node.function == "all") == true
        with self.binding({**self.bound, loop.index: index.term}):
            tests = [self.statement(test, true=not universal) for test in loop.filters]
            cases = [*tests, self._quantified(node, loops[1:], true)]
            tested = self._reached([(test, False) for test in loop.filters])
        if universal:
            return needs & binders.for_all(index, low, high, some(cases) & tested)
        return needs & binders.for_some(index, low, high, every(cases))

    def number(self, node: tree.Number) -> Term:
        return number(node.value)

    def name(self, node: tree.Name) -> Term:
        if node.name in self.bound:
            return self.bound[node.name]
        if node.name in self.signature.definitions:
            return self.at({}, self.signature.definitions[node.name])
        self.names.need_law(self, node.name, ())
        return self.names.symbol(node.name).term

    def sum(self, node: tree.Sum, terms: Signed[Term]) -> Term:
        return total(term * sign for sign, term in terms)

    def product(self, node: tree.Product, factors: Signed[Term]) -> Term:
        return product(
            factor if side > 0 else self._inverse(part)
            for part, (side, factor) in zip(node.parts, factors, strict=True)
        )

    def _inverse(self, node: Expr) -> Term:
        """Factor by factor, so that a denominator is not multiplied out."""
        if isinstance(node, tree.Product):
            pairs = zip(node.signs, node.parts, strict=True)
            return product(self._inverse(x) if side > 0 else self.of(x) for side, x in pairs)
        by = self.of(node.parts[1]).value if isinstance(node, tree.Power) else None
        if isinstance(node, tree.Power) and by in range(1, scalars.EXPANDED + 1):
            return self._inverse(node.parts[0]) ** int(by or 0)
        self.needs.append(compare("!=", x := self.of(node)))
        return scalars.inverse(x)

    def power(self, node: tree.Power, base: Term, exponent: Term) -> Term:
        whole = equal(exponent, scalars.floor(exponent))
        if exponent.value is None:
            cases = [below(0, base), at_most(0, base) & at_most(0, exponent)]
            self.needs.append(some([*cases, whole & (~equal(base, 0) | at_most(0, exponent))]))
        elif whole != TRUE:
            self.needs.append(compare(">=" if exponent.value > 0 else ">", base))
        elif exponent.value < 0:
            self.needs.append(~equal(base, 0))
        return scalars.power(base, exponent)

    def call(self, node: tree.Call, function: Function, arguments: list[Term]) -> Term:
        return self._called(node.function, arguments)

    def _called(self, name: str, arguments: Sequence[Term]) -> Term:
        if name not in _FUNCTIONS:
            raise UnreadError(name)
        if name in _NEEDS:
            self.needs.append(_NEEDS[name](*arguments))
        return _FUNCTIONS[name](*arguments)

    def reduction(self, node: tree.Reduction) -> Term:
        raise UnreadError(f"{node.function} over a run")

    def construct(self, node: tree.Construct) -> Term:
        match node:
            case tree.Operation(name, parts):
                return self._called(name, list(map(self.of, parts)))
            case tree.Over():
                return self._over(node)
            case tree.Chance():
                return self._expectation(node)
            case tree.Member():
                return self._member(node)
            case tree.Choice(_, (then, condition, otherwise)):
                test = self._test([condition])
                return self.when(test, lambda: self.of(then)) + self.when(
                    ~test, lambda: self.of(otherwise)
                )
            case tree.Applied(name, parts) if name not in self.signature.functions:
                rule = binders.gradient if isinstance(node, tree.Gradient) else binders.value
                return rule(self.names.symbol(name), *map(self.of, parts))
            case tree.Applied(name, parts):
                line = self.signature.functions[name]
                arguments = dict(zip(line.variables, map(self.of, parts), strict=True))
                if isinstance(node, tree.Gradient):
                    return self._gradient(line.body, arguments, line.variables[0])
                return self.at(arguments, line.body)
        raise UnreadError(to_text(node)[:80])

    def _gradient(self, body: Expr, arguments: Mapping[str, Term], first: str) -> Term:
        x = gradients.argument(arguments[first].shape)
        value, needs = self.apart(lambda: self.at({**arguments, first: x.term}, body))
        at_the_point = {x: arguments[first]}
        self.needs.append(binders.substitute(needs, at_the_point))
        return binders.substitute(gradients.gradient(value, needs, x), at_the_point)

    def _expectation(self, node: tree.Chance) -> Term:
        """What it needs of the draws, it needs almost surely."""
        (inside,) = node.parts
        found, needs = self.apart(
            lambda: indicator(self._said(inside)) if node.function == "prob" else self.of(inside)
        )
        if self.proving:
            parts = needs.parts if needs.op == "and" else (needs,)
            self.needs += [at_most(chance.prob(~p), 0) if p.random else p for p in parts]
        return chance.expect(found)

    def _said(self, node: Condition) -> Statement:
        """What it says if it has a value. Each comparison adds its needs, reached or not."""
        if isinstance(node, tree.Quantified):
            return self._said_of_each(node, node.loops)
        if not isinstance(node, tree.Compound) or node.function == "psd":
            return self._comparison(node)
        parts = list(map(self._said, node.parts))
        if node.function == "not":
            return ~parts[0]
        return every(parts) if node.function == "and" else some(parts)

    def _said_of_each(self, node: tree.Quantified, loops: Sequence[Loop]) -> Statement:
        if not loops:
            return self._said(node.term)
        span, test, body = self._loop(loops[0], lambda: self._said_of_each(node, loops[1:]))
        if node.function == "all":
            return binders.for_all(*span, test.implies(body))
        return binders.for_some(*span, test & body)

    def when(self, test: Statement, read: Callable[[], Term]) -> Term:
        """What is read if the test is true, and otherwise 0."""
        found, needs = self.apart(read)
        self.needs.append(test.implies(needs))
        return indicator(test) * found

    def _member(self, node: tree.Member) -> Term:
        base, *rest = node.parts
        indices, family = tuple(map(self.of, rest)), self.signature.family_of(node)
        if family is not None and family not in self.bound:
            return self.names.member(self, family, indices)
        array = self.of(base)
        self.needs += [at_most(1, i, s.size) for i, s in zip(indices, array.shape, strict=True)]
        return linear.entry(array, *indices)

    def _over(self, node: tree.Over) -> Term:
        def body() -> Term:
            return self.of(node.term)

        if node.function in ("max", "min"):
            return self._extreme(node, node.loops)
        found = self._gathered(node.loops, body, add=node.function != "prod")
        if node.function != "mean":
            return found
        self.needs.append(below(0, count := self._gathered(node.loops, lambda: ONE, add=True)))
        return found * scalars.inverse(count)

    def _gathered(self, loops: Sequence[Loop], read: Callable[[], Term], *, add: bool) -> Term:
        if not loops:
            return read()
        span, test, body = self._loop(loops[0], lambda: self._gathered(loops[1:], read, add=add))
        if add:
            return binders.summed(*span, indicator(test) * body)
        return binders.multiplied(*span, 1 + indicator(test) * (body - 1))

    def _extreme(self, node: tree.Over, loops: Sequence[Loop]) -> Term:
        """One maximum inside another, which is right only if no inner range can be empty alone."""
        if not loops:
            return self.of(node.term)
        ends = {name for loop in loops[1:] for name in tree.names(loop)}
        if loops[0].filters or loops[0].index in ends:
            raise UnreadError(f"a {node.function} over a range that is not a rectangle")
        (index, low, high), _, body = self._loop(loops[0], lambda: self._extreme(node, loops[1:]))
        self.needs.append(at_most(low, high))
        side = 1 if node.function == "max" else -1
        return binders.greatest(index, low, high, body * side) * side

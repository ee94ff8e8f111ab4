"""A comparison of sums, from one of their typical terms.

The sums over one range are gathered into one. What stands beside them has the right sign by itself,
or is shared among the terms: by weights that are known to sum to a number, equally, or all to one.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from theorycheck.kernel.lemmas import rules
from theorycheck.kernel.lemmas.arithmetic import Multiple, Product
from theorycheck.kernel.lemmas.binders import for_all, opened, substitute, summed
from theorycheck.kernel.lemmas.chance import Span
from theorycheck.kernel.lemmas.linear import inner
from theorycheck.kernel.lemmas.rules import Fact
from theorycheck.kernel.lemmas.scalars import inverse
from theorycheck.kernel.lemmas.statements import FALSE, TRUE, Statement, at_most, compare, equal
from theorycheck.kernel.lemmas.terms import ONE, Term, single, total
from theorycheck.solver.whole.algebra import combination
from theorycheck.solver.whole.branch import Branch, Prover
from theorycheck.solver.whole.deriving import TRIVIAL, atoms_in, between, by_law, follows, is_ground
from theorycheck.solver.whole.sums import counted


def _gathered(x: Term, span: Span) -> tuple[Term, Term]:
    """The typical term of its sums over this range, and the rest of it."""
    index, low, high = span
    terms, rest = [], []
    for monomial, c in x:
        own = [(a, k) for a, k in monomial if a.op == "sum" and a.args[1:3] == (low, high)]
        if own:
            atom = own[-1][0]
            others = tuple((a, k - (a == atom)) for a, k in monomial if (a, k) != (atom, 1))
            terms.append(single(others, c) * opened(atom, index.term))
        else:
            rest.append(single(monomial, c))
    return total(terms, x.shape), total(rest, x.shape)


def _sign(equation: Fact, x: Term) -> int:
    return 1 if equation.statement.term == x else -1


def _from_equations(goal: Statement, parts: Sequence[tuple[Fact, Term, Term]]) -> Fact:
    """`Σ by·x == 0`, from each fact that `x == 0`."""
    if goal == TRUE:
        return TRIVIAL
    kept = [(fact, x, by) for fact, x, by in parts if x and by]
    whole = total((x * by for _, x, by in kept), goal.term.shape)
    multiples = tuple(
        Multiple(
            k,
            (whole * by if x.shape else inner(whole, by) if by.shape else whole * by)
            * -_sign(f, x),
        )
        for k, (f, x, by) in enumerate(kept)
    )
    cited = tuple(fact for fact, _, _ in kept)
    return rules.combine(goal, cited, (Product(ONE, (len(cited),)),), multiples, ())


def _signed(zero: Fact, x: Term, by: Term) -> Fact:
    """`⟨x, by⟩ >= 0`, from `x == 0`."""
    if (goal := at_most(0, product := inner(x, by))) == TRUE:
        return TRIVIAL
    products = (Product(ONE, (1,)), *[Product(ONE)] * product.whole)
    return rules.combine(goal, (zero,), products, (Multiple(0, by * _sign(zero, x)),), ())


def _added(span: Span, body: Term, each: Fact) -> Fact:
    """That a sum is not negative, from a fact about its typical term."""
    every = rules.generalise(each, *span)
    return by_law(at_most(0, summed(*span, body)), "term_by_term", (*span, body), every)


def _vanishing(span: Span, body: Term, zero: Fact) -> Fact:
    """That a sum of numbers or of vectors is 0, from the same of its typical term."""
    if (goal := equal(whole := summed(*span, body), 0)) == TRUE:
        return TRIVIAL
    if not body.shape:
        sides = [_added(span, body * k, _signed(zero, body, ONE * k)) for k in (1, -1)]
        return between(goal, *sides[:: 1 if goal.term == whole else -1])
    against = _added(span, inner(body, -whole), _signed(zero, body, -whole))
    law = rules.law("inner_of_sum", *span, body, whole)
    gap = inner(whole, whole) - summed(*span, inner(body, whole))
    cited, multiples = (
        ((against, law), (Multiple(1, -ONE * _sign(law, gap)),)) if gap else ((against,), ())
    )
    products = Product(ONE, (len(cited),)), Product(ONE, (0,))
    return rules.combine(goal, cited, products, multiples, ())


@dataclass(frozen=True)
class Termwise:
    branch: Branch
    prove: Prover
    span: Span

    def shown(self, goal: Statement) -> Fact | None:
        return next(filter(None, self._attempts(goal)), None)

    def _attempts(self, goal: Statement) -> Iterator[Fact | None]:
        _, rest = _gathered(goal.term, self.span)
        weak, none = goal.op != ">", (TRIVIAL, rest * 0, ONE)
        if weak and (not rest or atoms_in(rest, "sum")):
            yield self._shared(goal, *none)
            return
        weights = self.branch.facts("==")
        yield from (self._shared(goal, *share) for share in self._shares(rest, weights) if weak)
        if not goal.term.shape:
            yield from (
                self._all_to_one(goal, at) for at in self._places(goal.term if not weak else rest)
            )
        if weak:
            yield from (self._shared(goal, *share) for share in self._shares(rest, self._count()))
            yield self._shared(goal, *none)
            yield from (
                self._all_to_one(goal, at) for at in self._places(goal.term) if not rest.shape
            )

    def _count(self) -> list[Fact]:
        _, low, high = self.span
        ordered = self.branch.shown(at_most(low, high + 1))
        return [counted(low, high, ordered)] if ordered else []

    def _shares(self, rest: Term, known: Sequence[Fact]) -> Iterator[tuple[Fact, Term, Term]]:
        """Facts `x == 0`, and multiples of them that leave the goal nothing but sums."""
        for fact in (f for f in known if f.statement != TRUE and not f.statement.term.shape):
            weight, value = _gathered(fact.statement.term, self.span)
            if weight and len(value) == 1 and all(atom.sort.positive for atom in value.atoms):
                yield fact, fact.statement.term, -rest * inverse(value)

    def _shared(self, goal: Statement, known: Fact, x: Term, by: Term) -> Fact | None:
        added = x * by if x else goal.term * 0
        body, rest = _gathered(goal.term + added, self.span)
        if not (beside := self.prove(self.branch, compare(goal.op, rest))):
            return None
        if not (each := self.prove(self.branch.within(*self.span), compare(goal.op, body))):
            return None
        if goal.op == "==":
            whole = (_vanishing(self.span, body, each), summed(*self.span, body), ONE)
            return _from_equations(goal, [whole, (beside, rest, ONE), (known, x, -by)])
        cancels = _from_equations(equal(added, 0), [(known, x, by)])
        return self._sum_of(goal, _added(self.span, body, each), beside, cancels)

    def _sum_of(self, goal: Statement, *facts: Fact) -> Fact | None:
        same = next((fact for fact in facts if fact.statement in (goal, FALSE)), None)
        return (
            follows(goal, same) if same else combination(goal, facts, 0, self.branch.search.clock)
        )

    def _places(self, x: Term) -> Iterator[Term]:
        """The indices in the range that it speaks of, or else the first."""
        _, low, high = self.span
        members = sorted(node for node in x.inside if node.op == "member")
        used = [at for member in reversed(members) for at in member.args[1] if is_ground(at)]
        tests = (node.args[0] for node in sorted(x.inside) if node.op == "!=")
        used += [a.term for test in tests for a in test.atoms if is_ground(a) and a.sort.whole]
        own = [
            at
            for at in dict.fromkeys(used)
            if at.atoms and self.branch.shown(at_most(low, at, high))
        ]
        is_summed = any(atom.op == "sum" for atom in x.atoms)
        yield from own or [low] * bool(is_summed and self.branch.shown(at_most(low, high)))

    def _all_to_one(self, goal: Statement, at: Term) -> Fact | None:
        (index, low, high), (body, rest) = self.span, _gathered(goal.term, self.span)
        if not (
            own := self.prove(self.branch, compare(goal.op, substitute(body, {index: at}) + rest))
        ):
            return None
        facts, op = [own], goal.op.replace(">", ">=").replace(">==", ">=")
        for start, end, cut in ((low, at - 1, (low, at - 1, at)), (at + 1, high, (low, at, high))):
            span, order = (index, start, end), self.branch.shown(at_most(cut[0] - 1, *cut[1:]))
            halves = summed(index, *cut[:2], body) + summed(index, cut[1] + 1, cut[2], body)
            if not order:
                return None
            law = rules.law("split_sum", index, *cut, body)
            facts.append(follows(equal(summed(index, low, cut[2], body), halves), law, order))
            if for_all(*span, FALSE) != TRUE:
                if not (each := self.prove(self.branch.within(*span), compare(op, body))):
                    return None
                facts.append((_vanishing if op == "==" else _added)(span, body, each))
        return self._sum_of(goal, *facts)


def by_terms(branch: Branch, goal: Statement, prove: Prover) -> Fact | None:
    if goal.op == "!=":
        positive = None if goal.term.shape else by_terms(branch, compare(">", goal.term), prove)
        return positive and combination(goal, [positive], 0, branch.search.clock)
    ranges = dict.fromkeys(a.args[1:3] for a in reversed(goal.term.atoms) if a.op == "sum")
    spans = [(branch.new_variable(), low, high) for low, high in ranges]
    spans.sort(key=lambda span: len(atoms_in(_gathered(goal.term, span)[1], "sum")))
    return next(
        filter(None, (Termwise(branch, prove, span).shown(goal) for span in spans[:2])), None
    )

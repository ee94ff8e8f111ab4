"""Sums and products over a range: bringing two to one range, their signs, and their members."""

from theorycheck.kernel.lemmas import rules
from theorycheck.kernel.lemmas.binders import fresh, multiplied, opened, substitute, summed
from theorycheck.kernel.lemmas.chance import Span
from theorycheck.kernel.lemmas.rules import Fact
from theorycheck.kernel.lemmas.statements import FALSE, at_most, below, equal
from theorycheck.kernel.lemmas.terms import ONE, Atom, Term
from theorycheck.solver.whole.branch import Branch, Prover
from theorycheck.solver.whole.deriving import atoms_in, between, by_law, denied, follows

_SIMPLIFIED = ("power", "log", "max", "expect")
"""What may have a plainer form once the index is known to be in its range."""


def added_up(
    branch: Branch, index: Atom, low: Term, high: Term, body: Term, prove: Prover
) -> Fact | None:
    """That the sum of the body is not negative, since no term is. The index is a new variable."""
    if not (each := branch.for_each(index, low, high, at_most(0, body), prove)):
        return None
    arguments = (index, low, high, body)
    return by_law(at_most(0, summed(*arguments)), "term_by_term", arguments, each)


def counted(low: Term, high: Term, ordered: Fact) -> Fact:
    """That a sum of ones is the length of its range, from `low <= high + 1`."""
    count = equal(summed(fresh(), low, high, ONE), high - low + 1)
    return by_law(count, "constant_sum", (low, high), ordered)


def cut_after(branch: Branch, atom: Atom, after: Term) -> tuple[Fact, Term] | None:
    """The sum as two, the first of which ends at this index."""
    _, low, high, _ = atom.args
    if not (inside := branch.shown(at_most(low - 1, after, high))):
        return None
    body = opened(atom, (index := branch.new_variable()).term)
    value = summed(index, low, after, body) + summed(index, after + 1, high, body)
    law = rules.law("split_sum", index, low, after, high, body)
    return follows(equal(atom.term, value), law, inside), value


def _sum(branch: Branch, atom: Atom, prove: Prover) -> None:
    _, low, high, body = atom.args
    if body == ONE:
        ordered, count = at_most(low, high + 1), high - low + 1
        if (ends := branch.decided(ordered, atom)) and ends.statement == ordered:
            branch.rewrite(counted(low, high, ends), atom, count)
        return
    _simplify_body(branch, atom, prove)
    for other in branch.in_use("sum"):
        for first, second in ((atom, other), (other, atom)):
            if first != second and branch.rewrites.keys().isdisjoint((first, second)):
                _align(branch, first, second)
    if atom not in branch.rewrites and not atom.sort.shape:
        _bound_below(branch, atom, prove)


def _simplify_body(branch: Branch, atom: Atom, prove: Prover) -> None:
    _, low, high, _ = atom.args
    body = opened(atom, (index := branch.new_variable()).term)
    counts = [each for each in atoms_in(body, "sum") if each.args[3] == ONE]
    if body.shape or not any(index in x.free for x in (*atoms_in(body, *_SIMPLIFIED), *counts)):
        return
    inner = branch.within(index, low, high)
    inner.describe(body)
    plain = inner.plain(body)
    if any(each.op == "member" for each in inner.rewrites.keys() - branch.rewrites.keys()):
        return
    differs = inner.simplified(rules.suppose(~equal(body, plain)))
    if plain == body or differs.statement != FALSE:
        return
    same = denied(~equal(body, plain), differs)

    above, under = (
        added_up(branch, index, low, high, gap, lambda _, goal: branch.alone(same).shown(goal))
        for gap in (body - plain, plain - body)
    )
    value = summed(index, low, high, plain)
    if above and under and atom not in value.inside:
        goal = equal(atom.term, value)
        sides = (above, under) if goal.term == above.statement.term else (under, above)
        branch.rewrite(between(goal, *sides), atom, value)


def _align(branch: Branch, atom: Atom, other: Atom) -> None:
    """Write a sum in terms of another that is shorter by a few terms, or is numbered earlier."""
    (_, low, high, body), (_, start, end, same) = atom.args, other.args
    index = branch.new_variable()
    if body != same:
        for by in (-ONE, -2 * ONE):
            if (moved := opened(atom, index.term + by)) == opened(other, index.term):
                value = summed(index, low - by, high - by, moved)
                law = rules.law("renumbered_sum", index, low, high, opened(atom, index.term), by, 1)
                branch.rewrite(law, atom, value)
                return
        return
    early, late = (start - low).value, (high - end).value
    after = end if late and late > 0 else start - 1 if early and early > 0 else None
    if after is None and early == 0 and late is None and branch.shown(at_most(end, high)):
        if cut := cut_after(branch, atom, end):
            branch.add(cut[0])
    elif after is not None and (cut := cut_after(branch, atom, after)):
        branch.rewrite(cut[0], atom, cut[1])
    elif after is not None:
        branch.doubts.setdefault(at_most(low - 1, after) & at_most(after, high), atom)


def _bound_below(branch: Branch, atom: Atom, prove: Prover) -> None:
    """If no term is negative, the sum is not, and it is at least each term that is in use."""
    _, low, high, _ = atom.args
    index = branch.new_variable()
    if not (sign := added_up(branch, index, low, high, opened(atom, index.term), prove)):
        return
    branch.add(sign)
    last = prove(branch, below(0, opened(atom, high)))
    bound = last and at_least_member(branch, atom, high, prove)
    if last and bound and (found := branch.alone(bound, last).shown(below(0, atom.term))):
        branch.add(found)
    branch.once("no negative term", atom)


def at_least_member(branch: Branch, atom: Atom, at: Term, prove: Prover) -> Fact | None:
    (_, low, high, _), index = atom.args, branch.new_variable()
    return at_least_term(branch, (index, low, high), opened(atom, index.term), at, prove)


def at_least_term(branch: Branch, span: Span, body: Term, at: Term, prove: Prover) -> Fact | None:
    """That a sum with no negative term is at least its term at one index."""
    index, low, high = span
    if not (inside := branch.shown(at_most(low, at, high))):
        return None
    facts = [inside]
    for start, end, cut in ((low, at - 1, (low, at - 1, at)), (at + 1, high, (low, at, high))):
        sign = added_up(branch, index, start, end, body, prove)
        if not (sign and (order := branch.shown(at_most(cut[0] - 1, *cut[1:])))):
            return None
        law = rules.law("split_sum", index, *cut, body)
        halves = summed(index, *cut[:2], body) + summed(index, cut[1] + 1, cut[2], body)
        facts += [sign, follows(equal(summed(index, low, cut[2], body), halves), law, order)]
    return branch.alone(*facts).shown(at_most(substitute(body, {index: at}), summed(*span, body)))


def add_members(branch: Branch, prove: Prover) -> None:
    """That a sum with no negative term is at least its members at the indices in use."""
    for atom in branch.in_use("sum"):
        for at in _indices(branch) if ("no negative term", atom) in branch.done else ():
            if branch.once("member", atom, at) and (f := at_least_member(branch, atom, at, prove)):
                branch.add(f)


def _indices(branch: Branch) -> list[Term]:
    members = (index for atom in branch.in_use("member") for index in atom.args[1])
    variables = (each.term for each in branch.variables if each.sort.whole)
    return list(dict.fromkeys([*variables, *members]))[:3]


def _product(branch: Branch, atom: Atom, prove: Prover) -> None:
    _, low, high, body = atom.args
    index = branch.new_variable()
    for other in branch.in_use("prod"):
        late = (high - other.args[2]).value
        if (other.args[1], other.args[3]) == (low, body) and late:
            longer = atom if late > 0 else other
            end, factor = longer.args[2], opened(longer, index.term)
            if longer not in branch.rewrites and (inside := branch.shown(at_most(low, end))):
                value = multiplied(index, low, end - 1, factor) * opened(longer, end)
                law = rules.law("last_factor", index, low, end, factor)
                branch.rewrite(follows(equal(longer.term, value), law, inside), longer, value)


DESCRIBERS = {"sum": _sum, "prod": _product}

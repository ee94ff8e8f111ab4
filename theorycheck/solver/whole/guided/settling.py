"""Bringing the facts of a branch to a plain form, with no search."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import permutations

from theorycheck.kernel.lemmas import linear, rules
from theorycheck.kernel.lemmas.binders import opened, summed
from theorycheck.kernel.lemmas.rules import Fact
from theorycheck.kernel.lemmas.statements import SIGNS, Statement, at_most, some
from theorycheck.kernel.lemmas.terms import ONE, ZERO, Atom, Term
from theorycheck.solver.whole.branch import Branch, TimeUpError
from theorycheck.solver.whole.deriving import (
    atoms_in,
    by_law,
    follows,
    indicated,
    offset,
    solved_for,
)
from theorycheck.solver.whole.guided.instances import Axes, Ends, instantiate
from theorycheck.solver.whole.sums import cut_after

_PASSES = 12
_INSTANCES = 3
"""The passes in which instances are taken, each of which may bring in new members."""
_SHORT = 6
"""The most monomials in a condition that is settled without a case."""
_PLAIN = {"variable": 3, "symbol": 2, "member": 2, "dot": 1}
"""An equation is solved for the plainest atom that it can be."""


@dataclass(frozen=True)
class Names:
    ranks: Mapping[str, int]
    """An equation puts names of lower rank for one of higher rank."""
    axes: Axes
    time: str
    free: Sequence[tuple[Ends, Term]]
    """The indices of the goal, each with the range that a hypothesis gives its kind."""

    def height(self, atom: Atom) -> tuple[int, ...]:
        members = (node for node in atom.inside if node.op == "member")
        timed = (m for m in members if self.time in self.axes.get(m.args[0].args[0], ()))
        steps = (m.args[1][self.axes[m.args[0].args[0]].index(self.time)] for m in timed)
        symbols = (node.args[0] for node in atom.inside if node.op == "symbol")
        rank = max((self.ranks.get(name, 0) for name in symbols), default=0)
        later = max((offset(step)[1] for step in steps), default=0)
        return _PLAIN.get(atom.op, 0), later, rank, atom.depth


def ground(branch: Branch) -> Iterator[Statement]:
    return (statement for statement in list(branch.known) if statement.op != "all")


def ground_atoms(branch: Branch, *ops: str) -> list[Atom]:
    return sorted({atom for statement in ground(branch) for atom in atoms_in(statement, *ops)})


def rewrite(branch: Branch, equation: Fact, atom: Atom, value: Term) -> None:
    """What was known of a term that holds the atom is then known of the new term."""
    stale = [key for key in branch.rewrites if key != atom and atom in key.inside]
    equations = [branch.rewrites.pop(key)[0] for key in stale]
    branch.rewrite(equation, atom, value)
    for each in equations:
        branch.add(each)


def settle(branch: Branch, names: Names) -> None:
    for turn in range(_PASSES):
        before = set(branch.known)
        if not branch.search.clock.running:
            raise TimeUpError
        if turn < _INSTANCES:
            _add_extremes(branch)
            instantiate(branch, names.axes, names.free)
        for step in (
            _strike_out,
            _decide,
            _open_inner_products,
            _add_larger,
            _add_angles,
            _add_cuts,
        ):
            if not branch.absurd:
                step(branch)
        _substitute(branch, names)
        if branch.absurd or before == set(branch.known):
            return


def _add_extremes(branch: Branch) -> None:
    index = branch.new_variable()
    for atom in ground_atoms(branch, "greatest"):
        if branch.once("greatest", atom):
            branch.add(
                rules.law("greatest_member", index, *atom.args[1:3], opened(atom, index.term))
            )


def _add_larger(branch: Branch) -> None:
    for atom in ground_atoms(branch, "max"):
        for part in atom.args if branch.once("larger", atom) else ():
            branch.add(by_law(at_most(part, atom.term), "larger", atom.args))


def _add_angles(branch: Branch) -> None:
    norms = {atom.args[0] for atom in ground_atoms(branch, "norm")}
    for atom in ground_atoms(branch, "dot") if norms else ():
        x, y = atom.args
        if x != y and norms >= {x, y} and branch.once("angle", atom):
            branch.add(rules.law("cauchy_schwarz", x, y))
            branch.add(rules.law("cauchy_schwarz", x, -y))


def _add_cuts(branch: Branch) -> None:
    """Of two sums that differ only in where they end, the longer is the shorter and the rest."""
    for short, long in permutations(ground_atoms(branch, "sum"), 2):
        alike = (short.args[1], short.args[3]) == (long.args[1], long.args[3])
        is_new = alike and branch.once("cut", short, long)
        if is_new and (cut := cut_after(branch, long, short.args[2])):
            branch.add(cut[0])


def is_short(statement: Statement) -> bool:
    if statement.op in ("and", "or"):
        return all(map(is_short, statement.parts))
    return statement.op in SIGNS and len(statement.term) <= _SHORT and not statement.term.shape


def _strike_out(branch: Branch) -> None:
    for fact in branch.facts("or"):
        parts = fact.statement.parts
        if any(part in branch.known for part in parts):
            continue
        false = {p: no for p in parts if (no := branch.known.get(~p))}
        for part in sorted(parts, key=lambda part: len(part.inside)):
            if len(false) < len(parts) - 1 and part not in false and is_short(part):
                false |= {part: no} if (no := branch.shown(~part)) else {}
        if false and fact.statement in branch.known:
            del branch.known[fact.statement]
            branch.add(follows(some(p for p in parts if p not in false), fact, *false.values()))


def _decide(branch: Branch) -> None:
    for atom in ground_atoms(branch, "indicator"):
        (condition,) = atom.args
        if not atom.inside.isdisjoint(branch.rewrites):
            continue
        if found := branch.shown(condition) or branch.shown(~condition):
            value = ONE if found.statement == condition else ZERO
            rewrite(branch, indicated(condition, found), atom, value)


def _open_inner_products(branch: Branch) -> None:
    index = branch.new_variable()
    for atom in ground_atoms(branch, "dot"):
        word = linear.word_of(atom)
        ends = [side for side in (word, linear.flipped(word)) if side[0][0].op == "sum"]
        if ends and atom.inside.isdisjoint(branch.rewrites):
            (whole, _), *rest = max(ends)
            other, body = linear.written(tuple(rest), whole.sort.shape), opened(whole, index.term)
            _, low, high, _ = whole.args
            value = summed(index, low, high, linear.dot(body, other))
            law = rules.law("inner_of_sum", index, low, high, body, other)
            rewrite(branch, law, atom, value)


def _substitute(branch: Branch, names: Names) -> None:
    """Each equation that gives a name its value, the shortest first."""
    while not branch.absurd:
        solutions = ((f, _solution(f.statement.term, names)) for f in branch.facts("=="))
        if not (found := [(fact, *solution) for fact, solution in solutions if solution]):
            return
        rewrite(branch, *max(found, key=lambda each: (names.height(each[1])[0], -len(each[2]))))


def _solution(x: Term, names: Names) -> tuple[Atom, Term] | None:
    kinds = (*_PLAIN, *["sum"] * bool(x.shape))
    for atom in sorted((a for a in x.atoms if a.op in kinds), key=names.height, reverse=True):
        value = solved_for(x, atom)
        if value is None or (atom.sort.whole and not value.whole):
            continue
        is_parameter = atom.op == "symbol" and atom.args[0] not in names.ranks
        if (
            not is_parameter
            or value.value is not None
            or (atom.sort.whole and not atom.sort.positive)
        ):
            return atom, value
    return None

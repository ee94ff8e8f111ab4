"""A lemma in which every family has a member at every index.

Outside its range a member is any value, and a hypothesis says nothing about which terms have
values. So a defined family may stand here as a symbol, of which only the hypotheses are known:
whatever is proved of any such family is true of the defined one.
"""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from typing import TypeVar

from theorycheck.formula.tree import Condition
from theorycheck.kernel.lemmas import binders, work
from theorycheck.kernel.lemmas.problem import UNREAD, Problem, fixed
from theorycheck.kernel.lemmas.reading import Reader, UnreadError
from theorycheck.kernel.lemmas.statements import TRUE, Statement, every
from theorycheck.kernel.lemmas.terms import Term

T = TypeVar("T")


class BareReader(Reader):
    """Reads what a formula says, without what it needs in order to have a value."""

    def apart(self, read: Callable[[], T]) -> tuple[T, Statement]:
        return read(), TRUE


class _Hypotheses(Mapping[str, Statement]):
    """Each is read when it is first cited. One that cannot be read says nothing."""

    def __init__(self, problem: Problem) -> None:
        self._problem, self._read = problem, dict[str, Statement]()
        self._ids = dict.fromkeys(id for id, _ in problem.hypotheses)

    def __getitem__(self, id: str) -> Statement:
        if id not in self._read:
            if id not in self._ids:
                raise KeyError(id)
            stated = (condition for own, condition in self._problem.hypotheses if own == id)
            self._read[id] = every(map(self._statement, stated))
        return self._read[id]

    def _statement(self, condition: Condition) -> Statement:
        with suppress(*UNREAD), work.limited(work.READING):
            return fixed(BareReader(self._problem, proving=False).statement(condition))
        return TRUE

    def __iter__(self) -> Iterator[str]:
        return iter(self._ids)

    def __len__(self) -> int:
        return len(self._ids)


class Abstraction(Problem):
    @cached_property
    def given(self) -> Mapping[str, Statement]:
        return _Hypotheses(self)

    def member(self, reader: Reader, name: str, indices: tuple[Term, ...]) -> Term:
        if name not in self.signature.symbols:
            return super().member(reader, name, indices)
        if any(index.random for index in indices):
            raise UnreadError("a random index")
        self.need_law(reader, name, indices)
        return binders.member(self.symbol(name), indices)

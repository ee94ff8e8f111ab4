"""The tables `[lemmas]` and `[proofs]`: proofs written as steps, each with what it follows by."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from typing import Any

from theorycheck.core.errors import InputError, located, one_of
from theorycheck.formula.tree import Condition, Expr, fault, names
from theorycheck.formula.whole.kinds import INDEX
from theorycheck.theory.claims import Claims
from theorycheck.theory.claims.claim import hides_constant
from theorycheck.theory.construction.construction import Construction, MeaninglessError
from theorycheck.theory.construction.reading import Reader
from theorycheck.theory.documents import table, text, texts

INDUCTION = "induction"
_STEP_KEYS = ("formula", "over", "when", "by")
_OF_SCRIPTS = ("about", "steps", "throughout", "folded")
_KEYS = (*_STEP_KEYS, *_OF_SCRIPTS)


@dataclass(frozen=True)
class Step:
    """Its formulas are as written. They are asserted at all indices that meet `when`."""

    formulas: tuple[Condition, ...]
    over: tuple[str, ...]
    when: tuple[Condition, ...]
    by: tuple[str, ...]
    earlier: tuple[int, ...]
    """The steps before it that it may use, counted from 1."""


@dataclass(frozen=True)
class Script:
    id: str
    about: str
    steps: tuple[Step, ...]
    """The last is what it proves. For a claim or a fact, that has no formulas of its own."""
    folded: frozenset[str]
    """The theory's own definitions that stay single names, except in a step that cites them."""
    event: tuple[Condition, ...]
    """For a claim with a probability, what the draws must meet for it to be true."""
    constants: tuple[Expr, ...]
    """For each formula of the claim that hides a constant, a value that will do."""

    @property
    def is_lemma(self) -> bool:
        return bool(self.steps[-1].formulas)


def read_scripts(reader: Reader, construction: Construction) -> dict[str, Script]:
    claims = reader.claims
    proved = [*claims.ids, *claims.granted]
    lemmas, proofs = claims.tables["lemmas"], claims.tables["proofs"]
    clauses = (*claims.theory.assumptions, *claims.theory.constraints)
    citable = [INDUCTION, *construction.ranks, *construction.setup, *claims.premises, *claims.ids]
    citable += [*claims.definitions, *claims.signature.families]
    citable += [id for id in proofs if id in claims.granted]
    citable += [id for clause in clauses for id in (clause.id, clause.id.rpartition(".")[0]) if id]
    if twice := lemmas.keys() & set(citable):
        raise InputError(f"lemmas.{min(twice)} has the name of something else. Rename it.")
    steps = _StepReader(reader, construction, [*citable, *lemmas])
    found = {}
    for id, entry in lemmas.items():
        with located(f"lemmas.{id}"):
            if not table(entry, _KEYS).get("formula"):
                raise InputError("Expected a formula.")
            found[id] = steps.script(id, entry)
    for id, entry in proofs.items():
        with located(f"proofs.{one_of(id, proved)}"):
            table(entry, ("by", "event", "constants", *_OF_SCRIPTS))
            found[id] = steps.script(id, entry)
    _require_no_circle(claims, found)
    return found


def citations(claims: Claims, scripts: Mapping[str, Script]) -> dict[str, set[str]]:
    """For each claim and script, those that its proof names."""
    graph: dict[str, set[str]] = {id: set() for id in (*claims.ids, *scripts)}
    for claim in claims:
        granted = (f"facts.{group}" for group in claim.proof or ())
        graph[claim.id] |= {*claims.cited_by(claim), *granted}
    for id, script in scripts.items():
        graph[id] |= {cited for step in script.steps for cited in step.by if cited in graph}
    return graph


def _require_no_circle(claims: Claims, scripts: Mapping[str, Script]) -> None:
    try:
        TopologicalSorter(citations(claims, scripts)).prepare()
    except CycleError as error:
        raise InputError(f"These proofs rest on each other: {' → '.join(error.args[1])}.") from None


@dataclass(frozen=True)
class _StepReader:
    reader: Reader
    construction: Construction
    citable: list[str]

    def script(self, id: str, entry: Mapping[str, Any]) -> Script:
        if not isinstance(listed := entry.get("steps", []), list):
            raise InputError("`steps` must be a list.")
        shared = {"over": entry.get("over", []), "when": [*texts(entry.get("when", []))]}
        shared["by"], steps = [*texts(entry.get("throughout", []))], []
        for place, step in enumerate(listed, 1):
            with located(f"step {place}"):
                fields = table(step if isinstance(step, Mapping) else {"formula": step}, _STEP_KEYS)
                if not fields.get("formula"):
                    raise InputError("Expected a formula.")
                steps.append(self._step(fields, shared, place))
        last = self._step(
            {k: entry[k] for k in ("formula", "by") if k in entry}, shared, len(steps) + 1
        )
        words = (name for each in texts(entry.get("folded", [])) for name in each.split())
        own = self.reader.claims.signature
        folded = (
            one_of(name, [*own.definitions, *own.families, *self.construction.inline])
            for name in words
        )
        event = self._conditions(entry.get("event", []))
        for condition in event:
            if free := self.construction.elision.free(self._in_full(condition)):
                raise fault(condition, f"An event is one for the whole run, and {free[0]} is free.")
        constants = tuple(self._constants(entry.get("constants", [])))
        return Script(
            id, text(entry.get("about", "")), (*steps, last), frozenset(folded), event, constants
        )

    def _step(self, fields: Mapping[str, Any], shared: Mapping[str, Any], place: int) -> Step:
        listed = by if isinstance(by := fields.get("by", []), list) else [by]
        numbers = tuple(x for x in listed if type(x) is int)
        if not all(1 <= earlier < place for earlier in numbers):
            raise InputError("A number in `by` must be that of an earlier step.")
        words = (*shared["by"], *(text(x) for x in listed if type(x) is not int))
        over = (
            scope for each in texts(fields.get("over", shared["over"])) for scope in each.split()
        )
        return Step(
            self._conditions(fields.get("formula", [])),
            tuple(one_of(scope, self.construction.points) for scope in over),
            self._conditions([*shared["when"], *texts(fields.get("when", []))]),
            tuple(dict.fromkeys(one_of(id, self.citable) for each in words for id in each.split())),
            numbers or tuple(range(1, place)),
        )

    def _conditions(self, sources: Any) -> tuple[Condition, ...]:
        kinds, found = self.construction.kinds, self.reader.conditions(sources)
        for condition in found:
            if hides_constant(condition):
                raise fault(condition, "A step cannot hide a constant. Write it out.")
            with kinds.binding(dict.fromkeys(self.construction.indices, INDEX)):
                kinds.condition(self._in_full(condition))
        return found

    def _in_full(self, condition: Condition) -> Condition:
        try:
            return self.construction.meaning(condition, self.reader.claims.definitions)
        except MeaninglessError as error:
            raise fault(condition, f"No formula says what '{error}' is.") from None

    def _constants(self, sources: Any) -> Iterator[Expr]:
        symbols = self.construction.signature.symbols
        for constant in map(self.reader.expression, texts(sources)):
            for name in names(constant):
                if name not in symbols or symbols[name].type != "constant":
                    raise fault(constant, f"A constant cannot depend on {name}.")
            yield constant

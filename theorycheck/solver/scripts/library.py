"""Checking the scripts of a theory, step by step. A kept certificate saves the search for one."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Any

from theorycheck.core.cache import remembered
from theorycheck.core.clock import Clock
from theorycheck.core.errors import InputError
from theorycheck.formula.tree import Comparison, Condition, Name, names
from theorycheck.kernel.lemmas import certificates
from theorycheck.kernel.rules import InvalidProofError
from theorycheck.solver.scripts import keeping, sentences
from theorycheck.solver.scripts.keeping import Certificate
from theorycheck.solver.scripts.sentences import Obligation, Sentence
from theorycheck.theory.claims import Claim, Claims
from theorycheck.theory.claims.claim import hides_constant
from theorycheck.theory.claims.lemmas import is_changed_within
from theorycheck.theory.construction import (
    Construction,
    MeaninglessError,
    Script,
    Step,
    construction_of,
    scripts_of,
)
from theorycheck.theory.construction.scripts import INDUCTION
from theorycheck.theory.digests import digests_of

SECONDS = 5
"""The processor time for the search for one step's proof."""


@dataclass
class Checked:
    """A script, with all the lemmas under it."""

    fault: str = ""
    """Why it is not proved, if it is not."""
    open_steps: list[int] = field(default_factory=list)
    """Those of its own that have no certificate, counted from 1."""
    hypotheses: dict[str, None] = field(default_factory=dict)
    """The clauses, premises and events that it rests on."""
    claims: dict[Claim, None] = field(default_factory=dict)
    """Those that it takes as given."""


class Library:
    def __init__(
        self,
        claims: Claims,
        kept: Mapping[str, Certificate] | None,
        seconds: float = SECONDS,
        *,
        gives_up: bool = False,
    ) -> None:
        """If it `gives_up`, it searches no further in a script that cannot be finished.

        With no certificates given, it reads those beside the theory once it needs them.
        """
        self.claims, self._kept, self.seconds, self.gives_up = claims, kept, seconds, gives_up
        self.certificates: dict[str, Certificate] = {}
        """Those that the kernel has accepted, by the place of their step."""
        self.searched: dict[str, Certificate] = {}
        """Those of them that were not kept."""
        self._lemmas: dict[str, Checked] = {}
        self._answers: dict[tuple[str, Obligation, bool], Certificate | None] = {}

    @cached_property
    def kept(self) -> Mapping[str, Certificate]:
        return keeping.read(self.claims) if self._kept is None else self._kept

    @cached_property
    def scripts(self) -> Mapping[str, Script]:
        return scripts_of(self.claims)

    @cached_property
    def construction(self) -> Construction:
        return construction_of(self.claims)

    def covers(self, claim: Claim) -> bool:
        """A script is for the form that is believed true."""
        is_best = claim.id not in self.claims.ids or claim.form is self.claims.best(claim.id).form
        return claim.id in self.claims.tables["proofs"] and is_best

    def of_id(self, id: str) -> Checked:
        if id in self.claims.ids:
            return self.of_claim(self.claims.best(id))
        if id not in self._lemmas:
            found = self._check(self.scripts[id], self._proves(id), self.seconds)
            if any(hides_constant(part.condition) for part in self.claims.granted.get(id, ())):
                found.fault = "a fact that hides a constant cannot be proved"
            self._lemmas[id] = found
        return self._lemmas[id]

    def settles(self, name: str, claim: Claim) -> bool:
        """Whether a fact that the claim's derivation takes is proved under its hypotheses."""
        if name not in self.claims.granted or name not in self.claims.tables["proofs"]:
            return False
        found = self.of_id(name)
        return not (found.fault or found.claims) and {*found.hypotheses} <= {*claim.premises}

    def _proves(self, id: str) -> list[Sentence]:
        if self.scripts[id].is_lemma:
            return self._said(self.scripts[id].steps[-1])
        fact = replace(self.claims.as_printed, parts=self.claims.granted[id])
        return list(sentences.of_claim(self.construction, fact))

    def of_claim(self, claim: Claim, seconds: float | None = None) -> Checked:
        """`seconds` are for its last step, which is all that differs between its variants."""
        found = self._alone(claim, seconds)
        for other in map(self.claims.best, claim.jointly):
            same_group = {claim.id, *claim.jointly} == {other.id, *other.jointly}
            shares = same_group and other.probability == claim.probability
            own = self._alone(other) if shares and other.id in self.scripts else None
            if not own or own.fault or own.claims or not {*own.hypotheses} <= {*claim.premises}:
                found.fault = found.fault or f"{other.id}, which holds jointly, is not proved"
        return found

    def _alone(self, claim: Claim, seconds: float | None = None) -> Checked:
        script = self.scripts[claim.id]
        if is_changed_within(self.claims, claim):
            return Checked("a script cannot follow a repair into a sequence or a function")
        if bool(claim.probability) != bool(script.event) or not claim.goals:
            return Checked("a script cannot prove a claim of its kind")
        if sum(map(hides_constant, claim.goals)) != len(script.constants):
            return Checked("its script does not give a value for each constant that it hides")
        try:
            goals = list(
                sentences.of_likely_claim(self.construction, claim, script.event, script.constants)
                if script.event
                else sentences.of_claim(self.construction, claim, script.constants)
            )
        except MeaninglessError as error:
            return Checked(f"no formula says what '{error}' is")
        found = self._check(script, goals, self.seconds if seconds is None else seconds)
        unassumed = (id for id in found.hypotheses if id not in claim.premises)
        extra = [id for id in unassumed if not self._is_threshold(id, claim)]
        if extra and not found.fault:
            found.fault = f"its proof needs {', '.join(extra)}, which it does not assume"
        return found

    def _is_threshold(self, id: str, claim: Claim) -> bool:
        """Whether the premise holds once a constant of the claim is large."""
        premises, symbols = self.claims.premises, self.construction.signature.symbols
        large = {premises[own].large for own in claim.premises if own in premises}

        def bounds_below(condition: Condition) -> bool:
            return (
                isinstance(condition, Comparison)
                and condition.operator != "=="
                and any(condition.larger == Name(name) for name in large)
                and large.isdisjoint(names(condition.smaller))
            )

        # A constant that a hypothesis ties to the large one is not fixed before it.
        theory, setup = self.claims.theory, self.construction.setup.values()
        known = [clause.condition for clause in (*theory.domain, *theory.constraints)]
        known += [condition for each in setup for condition in each.conditions]
        known += [claim.expand(c) for own in claim.premises for c in self.claims.stated_by(own)]
        ties = (names(c) for c in known if large.intersection(names(c)) and not bounds_below(c))
        fixed = {n for n, x in symbols.items() if x.type == "constant"}.difference(*ties) | large
        stated = premises[id].conditions if id in premises else ()
        return bool(stated) and all(bounds_below(c) and {*names(c)} <= fixed for c in stated)

    def searched_in(self, id: str) -> dict[str, Certificate]:
        return {key: x for key, x in self.searched.items() if key.rpartition("/")[0] == id}

    def _said(self, step: Step) -> list[Sentence]:
        return list(sentences.of_step(self.construction, self.claims.as_printed, step))

    def _check(self, script: Script, goals: Sequence[Sentence], seconds: float) -> Checked:
        def check() -> tuple[Any, ...]:
            found = self._check_steps(script, goals, seconds)
            new = self.searched_in(script.id)
            cited = [(claim.id, claim.form) for claim in found.claims]
            return found.fault, found.open_steps, found.hypotheses, cited, new

        def inputs() -> object:
            written = digests_of(self.claims).script(script.id)
            return written, goals, seconds, self.seconds, self.gives_up, keeping.digest(self.claims)

        fault, open_steps, hypotheses, cited, new = remembered(inputs, check)
        self.searched |= new
        return Checked(fault, open_steps, hypotheses, {self.claims.forms[k]: None for k in cited})

    def _check_steps(self, script: Script, goals: Sequence[Sentence], seconds: float) -> Checked:
        found, said = Checked(), [*map(self._said, script.steps[:-1]), goals]
        for place, (step, own) in enumerate(zip(script.steps, said, strict=True), 1):
            cited = [(f"step {k}", sentence) for k in step.earlier for sentence in said[k - 1]]
            cited += [(id, sentence) for id in step.by for sentence in self._cited(id, found)]
            folded = script.folded.union(self.construction.ranks.keys() - self.construction.inline)
            folded -= {*step.by}
            for part, sentence in enumerate(own, 1):
                key = f"{script.id}/{place}.{part}"
                obligation = Obligation(sentence, tuple(cited), folded, INDUCTION in step.by)
                time = seconds if own is goals else self.seconds
                is_lost = self.gives_up and (found.fault or found.open_steps)
                if not (certificate := self._answer(key, obligation, 0 if is_lost else time)):
                    found.open_steps.append(place)
                    break
                if self.certificates.setdefault(key, certificate) is not self.kept.get(key):
                    self.searched.setdefault(key, certificate)
        if found.open_steps and not (self.gives_up and found.fault):
            found.fault = f"step {found.open_steps[0]} of {script.id} is not proved"
        return found

    def _cited(self, id: str, into: Checked) -> Iterable[Sentence]:
        """What a name in `by` gives. Whatever that rests on is added to the result."""
        claims, construction = self.claims, self.construction
        if id in self.scripts and id not in claims.ids:
            lemma = self.of_id(id)
            into.fault = into.fault or lemma.fault
            into.hypotheses |= lemma.hypotheses
            into.claims |= lemma.claims
            return self._proves(id)
        if id in construction.recurrences:
            return [Sentence((), tuple(construction.equations(id)))]
        if setup := construction.setup.get(id):
            into.hypotheses |= dict.fromkeys(filter(None, [setup.given]))
            return [Sentence((), setup.conditions)]
        if id in (*construction.ranks, *claims.definitions, *claims.signature.families, INDUCTION):
            return []
        try:
            return list(self._stated(id, into))
        except MeaninglessError as error:
            raise InputError(
                f"A proof cites {id}, and no formula says what '{error}' is."
            ) from None

    def _stated(self, id: str, into: Checked) -> Iterator[Sentence]:
        claims, printed = self.claims, self.claims.as_printed
        constraints = [
            c for c in claims.theory.constraints if id in (c.id, c.id.rpartition(".")[0])
        ]
        clauses = claims.theory.clauses_named(id)
        if clauses or constraints or id in claims.premises or claims.printed(id).probability:
            if id in claims.ids:
                claims.require_one_fact(claims.printed(id))
            if not constraints:
                into.hypotheses |= dict.fromkeys([clause.id for clause in clauses] or [id])
            stated = [c.condition for c in constraints] or claims.stated_by(id)
            yield from sentences.of_step(
                self.construction, printed, Step((*stated,), (), (), (), ())
            )
        elif not ((claim := claims.best(id)).eventually or is_changed_within(claims, claim)):
            into.claims[claim] = None
            into.hypotheses |= dict.fromkeys(claim.premises)
            yield from sentences.of_claim(self.construction, claim)

    def _answer(self, key: str, obligation: Obligation, seconds: float) -> Certificate | None:
        if (asked := (key, obligation, bool(seconds))) not in self._answers:
            self._answers[asked] = next(self._valid(key, obligation, seconds), None)
        return self._answers[asked]

    def _valid(self, key: str, obligation: Obligation, seconds: float) -> Iterator[Certificate]:
        problem, goal = obligation.question(self.construction)

        def checked(certificate: Certificate) -> Iterator[Certificate]:
            with suppress(InvalidProofError):
                certificates.check(problem, goal, certificate)
                yield certificate

        if key in self.kept:
            yield from checked(self.kept[key])
        if seconds:
            from theorycheck.solver.whole.guided import search

            clock, inductive = Clock.of(seconds), obligation.by_induction
            if fact := search(problem, goal, self.construction, clock, inductive=inductive):
                yield from checked(certificates.to_json(fact))


@lru_cache(maxsize=8)
def library_of(claims: Claims) -> Library:
    """With the certificates that are kept beside the theory."""
    return Library(claims, None if claims.tables["proofs"] else {}, gives_up=True)

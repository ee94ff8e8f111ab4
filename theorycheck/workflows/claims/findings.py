"""From the claims that are at fault to their causes, each with a grade.

The theory only proposes causes and repairs. Which claims a cause breaks, whether a main result
needs them, and whether the repair serves the steps that use them, all come from the verdicts.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property

from theorycheck.core.cache import remembered
from theorycheck.core.numbers import short_number
from theorycheck.core.results import Counterexample, Verdict
from theorycheck.core.verdict import Outcome, Premises
from theorycheck.report.schema import FindingEntry
from theorycheck.theory.claims import Claim, Claims, Repair
from theorycheck.workflows.claims.assessment import FAULTS, SOUND, Assessment, Word
from theorycheck.workflows.claims.tester import ClaimTester


class Grade(StrEnum):
    """The most serious comes first."""

    THEOREM = "theorem"
    """A main conclusion is false as stated."""
    GAP = "gap"
    """A main result needs what is false or does not follow, and no repair is known to serve."""
    SLIP = "slip"
    """Nothing needs what is wrong, or a repair serves the steps that use it."""
    READING = "reading"
    """It is false only to the letter."""


def findings(
    tester: ClaimTester, assessed: Mapping[Claim, Assessment], verdicts: Sequence[Verdict]
) -> list[FindingEntry]:
    """The most serious first. Within a grade, those that break more, and later in the proof."""
    grader = _Grader(tester, assessed, verdicts)
    ids = dict.fromkeys(cause for causes in grader.causes.values() for cause in causes)

    def order(finding: FindingEntry) -> tuple[int, ...]:
        refuted = [id for id in finding["claims"] if grader.word(id) is Word.REFUTED]
        nearest = max(len(tester.claims.rests_on(id)) for id in finding["claims"])
        rank = list(Grade).index(Grade(finding["grade"]))
        return rank, -len(finding["needed_by"]), -len(refuted), -nearest

    return sorted(map(grader.finding, ids), key=order)


def _name(claim: Claim) -> str:
    return claim.title or claim.id


@dataclass(frozen=True)
class _Grader:
    tester: ClaimTester
    assessed: Mapping[Claim, Assessment]
    verdicts: Sequence[Verdict]

    @property
    def claims(self) -> Claims:
        return self.tester.claims

    def word(self, id: str) -> Word:
        return self.assessed[self.claims.printed(id)].word

    @cached_property
    def causes(self) -> dict[str, list[str]]:
        """For each of the paper's claims that is at fault, the causes that break it."""
        printed = map(self.claims.printed, self.claims.ids)
        asserted = [claim for claim in printed if claim.role in ("claim", "theorem")]
        return {c.id: self._causes_of(c) for c in asserted if self._is_at_fault(c)}

    def _is_at_fault(self, claim: Claim) -> bool:
        """A constant that grows is only a trend, so it counts only where a cause is named."""
        own = (
            v for v in self.verdicts if v.name == claim.name and v.premises is not Premises.UNMET
        )
        grows = any(trend.trend == "grows" for verdict in own for trend in verdict.growth)
        return self.assessed[claim].word in FAULTS or bool(claim.causes and grows)

    def _causes_of(self, claim: Claim) -> list[str]:
        if len(claim.repairs) > 1:
            alone = [id for id in claim.repairs if self._breaks_alone(id, claim)]
            return [*(alone or claim.repairs), *claim.causes]
        if claim.repairs or claim.causes:
            return [*claim.repairs, *claim.causes]
        # A step that follows from false claims only carries their fault along.
        proof = self.tester.prove(claim)
        trusted = (
            self.claims.printed(id) for id in self.claims.ids if proof and id in proof.trusts
        )
        carried = (
            c for lemma in trusted if self._is_at_fault(lemma) for c in self._causes_of(lemma)
        )
        return list(dict.fromkeys(carried)) or [claim.id]

    def _breaks_alone(self, cause: str, claim: Claim) -> bool:
        """Whether the claim still fails, or does not follow, with its other repairs applied."""
        others = [self.claims.repairs[id] for id in claim.repairs if id != cause]
        added = [id for repair in others for id in repair.assumes if id not in claim.premises]
        rest = replace(claim.changed_by(others), inherited=(*claim.inherited, *added))
        verdict, prove = self.assessed[claim].verdict, self.tester.prove
        example = verdict and verdict.counterexample
        if example and remembered(
            lambda: ("retried", self.tester.inputs(rest, example), example),
            lambda: self.tester.retry(rest, example).breaks,
        ):
            return True
        if claim.proof is None or not prove.proves(self.claims.best(claim.id)):
            return False
        return remembered(
            lambda: ("underived", prove.inputs(rest)),
            lambda: prove.derivation(rest)[1].outcome is Outcome.FAILS,
        )

    @cached_property
    def _needs(self) -> dict[str, set[str]]:
        """For each main result, itself and all that it rests on."""
        main = (id for id in self.claims.ids if self.claims.printed(id).role == "theorem")
        return {id: {id, *self.claims.rests_on(id)} for id in main}

    def _is_needed(self, id: str) -> bool:
        return any(id in needed for needed in self._needs.values())

    def finding(self, cause: str) -> FindingEntry:
        broken = [self.claims.printed(id) for id, causes in self.causes.items() if cause in causes]
        repair = self.claims.repairs.get(cause)
        grade, why = self._grade(cause, repair, broken)
        ids = [claim.id for claim in broken]
        own = self.claims.printed(cause) if repair is None else broken[0]
        wrong = "is false" if self.word(own.id) is not Word.DOES_NOT_FOLLOW else "does not follow"
        return FindingEntry(
            id=cause,
            title=repair.title if repair else f"{_name(own)} {wrong}",
            about=repair.about if repair else "",
            grade=grade.value,
            claims=ids,
            needed_by=[id for id, needed in self._needs.items() if needed.intersection(ids)],
            why=why,
            caveats=list(self._caveats(broken)),
        )

    def _grade(
        self, cause: str, repair: Repair | None, broken: Sequence[Claim]
    ) -> tuple[Grade, str]:
        words = {self.word(claim.id) for claim in broken}
        if repair and repair.notation:
            return Grade.READING, "It is notation: the text shows elsewhere what is meant."
        if words == {Word.LETTER}:
            return Grade.READING, "It fades as a constant grows that the text takes to be large."
        if repair and Word.REFUTED not in words and self._only_restates(repair, broken):
            return Grade.READING, "It only leaves unsaid a hypothesis that is in force."
        if false := [c for c in broken if c.role == "theorem" and self.word(c.id) is Word.REFUTED]:
            return Grade.THEOREM, f"A main conclusion is false as stated: {_name(false[0])}."
        if not (needed := [claim for claim in broken if self._is_needed(claim.id)]):
            return Grade.SLIP, "No main result needs what it breaks."
        if obstacle := next(
            (why for c in reversed(needed) for why in self._obstacles(c, cause)), ""
        ):
            return Grade.GAP, obstacle
        users = [self.claims.best(user.id) for claim in needed for user in self._users(claim)]
        if all(self.assessed[user].word in (Word.PROVED, Word.FOLLOWS) for user in users):
            return Grade.SLIP, "Its repair stands, and every step that uses it is derived again."
        return Grade.SLIP, (
            "Its repair stands, and breaks no step that uses it, though not all those are proved."
        )

    def _only_restates(self, repair: Repair, broken: Sequence[Claim]) -> bool:
        implied = all(set(repair.assumes) <= set(claim.in_force) for claim in broken)
        return bool(repair.assumes) and implied and not (repair.definitions or repair.rules)

    def _users(self, claim: Claim) -> list[Claim]:
        printed = map(self.claims.printed, filter(self._is_needed, self.claims.ids))
        return [user for user in printed if claim.id in self.claims.cited_by(user)]

    def _obstacles(self, claim: Claim, cause: str) -> Iterator[str]:
        """Why no repair is known to serve a claim that a main result needs."""
        main = next(id for id, needed in self._needs.items() if claim.id in needed)
        needs = f"{_name(self.claims.printed(main)).partition(', ')[0]} needs {_name(claim)}"
        if (repaired := self.claims.repaired(claim.id)) is None:
            yield f"{needs}, and no repair is known."
        elif self.assessed[repaired].word not in SOUND or self._leans_on_fault(repaired, cause):
            yield f"{needs}, and its repair is not confirmed."
        else:
            for user in self._users(claim):
                if not self._serves(repaired, user, cause):
                    yield f"{needs}, and its repair does not serve {_name(user)}."

    def _leans_on_fault(self, claim: Claim, cause: str) -> bool:
        verdict = self.assessed[claim].verdict
        return any(cause in self.causes.get(id, ()) for id in (verdict.trusts if verdict else ()))

    def _serves(self, repaired: Claim, user: Claim, cause: str) -> bool:
        printed, step = self.claims.printed(repaired.id), self.claims.best(user.id)
        word = self.assessed[step].word
        if word in (Word.PROVED, Word.FOLLOWS):
            return not self._leans_on_fault(step, cause)
        if word in FAULTS:  # unless that is laid to another cause, which has its own finding
            return bool(named := {*user.repairs, *user.causes}) and cause not in named
        asks_more = (
            set(repaired.premises) - {*printed.premises, *step.premises, *step.in_force}
            or set(repaired.guards) - {*printed.guards, *step.guards}
            or (repaired.eventually and not (printed.eventually or step.eventually))
            or (repaired.probability and not (printed.probability or step.probability))
        )
        if asks_more or step.proof is not None:
            return False
        if step.whole:  # it has no derivation, and is not refuted
            return True

        def does_without() -> bool:
            lemmas, result = self.tester.prove.without_z3().derivation(replace(step, proof=()))
            return not (result.outcome is Outcome.HOLDS and printed in lemmas)

        return remembered(
            lambda: ("without", printed.id, self.tester.prove.inputs(step)), does_without
        )

    def _caveats(self, broken: Sequence[Claim]) -> Iterator[str]:
        """What a reader must know of a main result's counterexample, to be fair to the authors."""
        alike: dict[str, list[tuple[Claim, Counterexample]]] = defaultdict(list)
        for claim in broken:
            verdict = self.assessed[claim].verdict
            example = verdict.counterexample if verdict and verdict.refutes else None
            if claim.role == "theorem" and example and self._conditions(claim):
                alike[repr(example.setting)].append((claim, example))
        for group in alike.values():
            conditions = list(dict.fromkeys(c for one, _ in group for c in self._conditions(one)))
            measured = self._constants(group[0][1], conditions)
            seen = "We could not show that the counterexample meets them."
            if len(measured) == len(conditions):
                most = short_number(max(measured), 2)
                seen = f"Measured on the counterexample, they hold with constants up to {most}."
            yield (
                f"For {' and '.join(_name(claim) for claim, _ in group)}, the paper also assumes "
                f"conditions on the run, with constants that it does not give. {seen}"
            )

    def _constants(self, example: Counterexample, conditions: Sequence[Claim]) -> list[float]:
        return remembered(
            lambda: ("constants", example, [*map(self.tester.inputs, conditions)]),
            lambda: [*self.tester.constants_at(example, conditions).values()],
        )

    def _conditions(self, claim: Claim) -> list[Claim]:
        """Those that it rests on, without any that only restates another."""
        ancestors = map(self.claims.printed, self.claims.rests_on(claim.id))
        return [c for c in ancestors if c.role == "condition" and not c.uses]

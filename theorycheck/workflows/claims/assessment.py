"""How one form of a claim stands, once all its verdicts are in. See docs/reference/verdicts.md."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum

from theorycheck.core.results import Verdict
from theorycheck.core.verdict import Basis, Outcome, Premises
from theorycheck.theory.claims import Claim, Claims
from theorycheck.theory.evaluating.premises import is_reading
from theorycheck.workflows.claims.tester import ClaimTester


class Word(StrEnum):
    REFUTED = "refuted"
    """A witness meets every hypothesis in force, and breaks it."""
    DOES_NOT_FOLLOW = "does-not-follow"
    """It can fail under what it cites, and no witness is known inside all that is in force."""
    LETTER = "letter"
    """It fails only through its notation, or at a small value of a constant meant to be large."""
    NEEDS_HYPOTHESIS = "needs-hypothesis"
    """A draft's reading of it fails, and the author has not confirmed that reading."""
    PROVED = "proved"
    FOLLOWS = "follows"
    """It is derived, given something that was not checked."""
    SUPPORTED = "supported"
    """A test that could have refuted it did not."""
    MEASURED = "measured"
    UNTESTED = "untested"
    """It passed, but only tests that could not have refuted it."""
    UNDECIDED = "undecided"


FAULTS = (Word.REFUTED, Word.DOES_NOT_FOLLOW, Word.LETTER)
SOUND = (Word.PROVED, Word.FOLLOWS, Word.SUPPORTED, Word.MEASURED)


@dataclass(frozen=True)
class Assessment:
    word: Word
    why: str
    verdict: Verdict | None
    """The one that decides it."""

    @property
    def status(self) -> str:
        """The coarser word: `refuted`, `proved`, `supported`, `measured` or `undecided`."""
        if self.word is Word.FOLLOWS:
            return Word.PROVED
        return self.word if self.word in (Word.REFUTED, *SOUND) else Word.UNDECIDED


def most_telling(verdicts: Iterable[Verdict]) -> Verdict | None:
    """Of those that break a claim: a refutation, inside all the assumptions, and in numbers."""

    def weakness(v: Verdict) -> tuple[bool | int, ...]:
        return (
            not v.refutes,
            len(v.outside),
            not v.persistence,
            not v.inside_assumptions,
            not v.point,
        )

    return min((verdict for verdict in verdicts if verdict.breaks), key=weakness, default=None)


def assess_all(tester: ClaimTester, verdicts: Iterable[Verdict]) -> dict[Claim, Assessment]:
    """A recorded case comes first: it has been shrunk, and it is the one that `replay` shows."""
    by_name: dict[str, list[Verdict]] = defaultdict(list)
    for verdict in verdicts:
        by_name[verdict.name].append(verdict)
    for claim, example in tester.kept.items():
        by_name[claim.name].sort(key=example.is_case_of, reverse=True)
    return {claim: assess(tester.claims, claim, by_name[claim.name]) for claim in tester.claims}


def assess(claims: Claims, claim: Claim, verdicts: Sequence[Verdict]) -> Assessment:
    """Of equally telling verdicts, the first decides."""

    def by(word: Word, verdict: Verdict, why: str = "") -> Assessment:
        return Assessment(word, why or verdict.reason, verdict)

    if failure := most_telling(verdicts):
        word = _kind_of(claims, claim, failure, verdicts)
        followed = next(
            (verdict for verdict in (failure, *verdicts) if verdict.persistence), failure
        )
        return by(word, failure, followed.reason if word is Word.UNDECIDED else "")
    if proof := next((verdict for verdict in verdicts if verdict.proves), None):
        return by(Word.FOLLOWS if proof.trusts else Word.PROVED, proof)
    if leap := next(
        (verdict for verdict in verdicts if verdict.unjustified and claim.confirmed), None
    ):
        return by(Word.DOES_NOT_FOLLOW, leap)
    large = claims.large_in(claim).keys()
    applicable = [v for v in verdicts if v.premises is not Premises.UNMET]
    telling = [v for v in applicable if not large & {*v.unsettled, *v.outside}]
    if claim.probability:  # one draw says nothing of it, either way
        telling = [v for v in telling if v.basis is not Basis.TRAJECTORY]
    if doubt := next(filter(_casts_doubt, telling), None):
        return by(Word.UNDECIDED, doubt, f"{doubt.reason} {claims.why_unrefutable(claim)}".strip())
    passes = [v for v in applicable if v.outcome in (Outcome.HOLDS, Outcome.MEASURED)]
    for verdict in sorted(passes, key=lambda v: (v not in telling, v.basis is not Basis.SEARCH)):
        if verdict.outcome is Outcome.MEASURED and not verdict.untested:
            return by(Word.MEASURED, verdict)
        if verdict in telling and not _why_no_test(claims, claim, verdict):
            return by(Word.SUPPORTED, verdict)
    if passes:
        why = _why_no_test(claims, claim, passes[0]) or "One draw cannot show a probability."
        return by(Word.UNTESTED, passes[0], why)
    first = next(iter(applicable or verdicts), None)
    return Assessment(Word.UNDECIDED, first.reason if first else "Nothing tested it.", first)


def _kind_of(claims: Claims, claim: Claim, failure: Verdict, verdicts: Sequence[Verdict]) -> Word:
    if not claim.confirmed:
        return Word.NEEDS_HYPOTHESIS
    if failure.refutes:
        return Word.REFUTED
    if not all(is_reading(claims, id) for id in failure.outside):
        return Word.DOES_NOT_FOLLOW
    fades = any(v.persistence and v.persistence.trend == "fades" for v in verdicts)
    notation = set(failure.outside) - claims.large_in(claim).keys()
    return Word.LETTER if fades or notation else Word.UNDECIDED


def _casts_doubt(verdict: Verdict) -> bool:
    """A failure that could not be confirmed, which no pass elsewhere explains away."""
    open_here = verdict.outcome is Outcome.UNDECIDED and verdict.point is not None
    return (
        verdict.doubted or verdict.outcome is Outcome.FAILS or (open_here and not verdict.outside)
    )


def _why_no_test(claims: Claims, claim: Claim, verdict: Verdict) -> str:
    if why := claims.why_unrefutable(claim) or verdict.untested:
        return why
    if lacking := (*verdict.unsettled, *verdict.outside):
        return (
            f"It held only where a failure would refute nothing, for want of {', '.join(lacking)}."
        )
    return ""

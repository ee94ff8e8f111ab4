"""Claims against observations: every step, every point of each scope, every reading.

A run arrives in blocks of steps, and each claim keeps a tally of its worst point. A violation
becomes a refutation only if the hypotheses hold on that same data, and nothing excuses it: a
statement of probability, a limit not yet reached, or a simulation that is only approximate.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import groupby
from typing import Any

import numpy as np

from theorycheck.core.errors import InputError, LimitError, located
from theorycheck.core.numbers import short_number
from theorycheck.core.results import Verdict
from theorycheck.core.verdict import Basis, Outcome, Premises
from theorycheck.empirical.growth import growth_in_time
from theorycheck.formula.printing import to_text
from theorycheck.formula.tree import Comparison, names
from theorycheck.models.stages import Case, Stage
from theorycheck.solver.lemmas.refutability import can_fail
from theorycheck.theory.claims import Claim, Claims
from theorycheck.theory.claims.claim import FACT
from theorycheck.theory.evaluating.comparison import Tally
from theorycheck.theory.evaluating.numeric import Evaluator
from theorycheck.theory.evaluating.observation import Approximation, Observation
from theorycheck.theory.evaluating.premises import Hypotheses, Standing, numbers_of

Watcher = Callable[[Evaluator], None]
"""Sees each block too, as the plots do."""
_THERE = {
    Premises.MET: "Its hypotheses hold there.",
    Premises.UNMET: "Its hypotheses do not hold there.",
    Premises.UNDECIDED: "Its hypotheses are not decided there.",
}


def tally(
    claims: Claims,
    tested: Sequence[Claim],
    case: Case,
    observation: Observation,
    *,
    dtype: Any = np.float64,
    keep_history: bool = False,
    watcher: Watcher | None = None,
) -> list[Tally]:
    readings = observation.readings
    plain = Evaluator(claims, numbers_of(case.setting), readings, observation.facts, dtype)

    tallies = [
        Tally(claim, reading, keep_history)
        for claim in tested
        for reading in list(readings)[: None if _depends(claims, claim, observation) else 1]
    ]
    for each in tallies:
        if missing := observation.lacks.intersection(each.claim.mentions):
            each.doubt = f"nothing here measures {min(missing)}"
    # What is measured once may need much memory, so it comes before a block's arrays are there.
    moving = {name for name, known in claims.measurements.items() if not known.fixed}
    fed = [each for each in tallies if not each.doubt]
    fed.sort(key=lambda each: not moving.isdisjoint(each.claim.mentions))
    with np.errstate(all="ignore"):
        for block in observation.blocks:
            plain.advance(block)
            for id, group in groupby(fed, key=lambda tally: tally.claim.id):
                try:
                    with located(f"claim {id}"):
                        _add(group, plain)
                except LimitError as error:
                    error.claim = id
                    raise
                plain.forget()
            if watcher:
                watcher(plain)
    plain.advance(observation.facts)  # or its last block would wait for the garbage collector
    return tallies


def _depends(claims: Claims, claim: Claim, observation: Observation) -> bool:
    """Whether the claim, or a premise of it, mentions a constant that the readings set."""
    return any(_names(claims, claim) & set(values) for values in observation.readings.values())


@lru_cache(maxsize=1024)
def _names(claims: Claims, claim: Claim) -> set[str]:
    conditions = (c for id in claim.premises for c in claims.conditions_of(id))
    return {*claim.mentions, *(name for c in conditions for name in names(claim.expand(c)))}


def _add(tallies: Iterable[Tally], plain: Evaluator) -> None:
    try:
        for tally in tallies:
            tally.add(plain)
    except ValueError as error:
        if tally.claim.role == FACT:  # a model need not measure what only the facts name
            tally.doubt = str(error).rstrip(".")
            return
        if "broadcast" in str(error):
            raise InputError(f"Its measurements have shapes that do not match: {error}") from None
        raise


def run_case(
    claims: Claims,
    tested: Sequence[Claim],
    stage: Stage,
    case: Case,
    *,
    dtype: Any = np.float64,
    watcher: Watcher | None = None,
) -> list[Verdict]:
    """A verdict for each claim, from all that the stage observes of a case."""
    verdicts: list[Verdict] = []
    for observation in stage.observe(case, dtype):
        hypotheses = Hypotheses(claims, case.setting, observation)
        tallies = tally(
            claims,
            tested,
            case,
            observation,
            dtype=dtype,
            keep_history=stage.tracks_growth,
            watcher=watcher,
        )
        verdicts += [_verdict(t, hypotheses) for t in tallies]
        watcher = None
    return list(strongest(verdicts))


def _verdict(tally: Tally, hypotheses: Hypotheses) -> Verdict:
    claim, observation = tally.claim, hypotheses.observation
    outcome, reason = _outcome(tally, hypotheses.standing(claim, tally.reading), observation)
    reading = tally.reading if _depends(hypotheses.claims, claim, observation) else ""
    context = ", ".join(filter(None, (observation.description, reading))) or "on the run"
    reason = f"{context[0].upper()}{context[1:]}: {reason}"
    untested = ""
    if outcome in (Outcome.HOLDS, Outcome.MEASURED):
        untested = vacuity(claim, [tally], hypotheses)
        reason = f"{reason} {untested}".rstrip()
        if claim.probability:
            untested = untested or "One draw is no test of a statement of probability."
        elif outcome is Outcome.HOLDS and approximation(claim, observation.approximates):
            untested = (
                untested
                or "The simulation there is approximate, so a failure would refute nothing."
            )
    return replace(
        hypotheses.verdict(claim, Basis.TRAJECTORY, outcome, reason, tally.reading),
        untested=untested,
        slack=tally.slack if np.isfinite(tally.slack) else None,
        point=tally.worst,
        reading=reading,
        constant=tally.constant,
        growth=growth_in_time(tally.history),
    )


def vacuity(claim: Claim, tallies: Sequence[Tally], hypotheses: Hypotheses) -> str:
    """A sentence on the comparisons that could not have failed wherever they were tried, if any."""
    could_fail: dict[Comparison, bool] = {}
    for tally in tallies:
        for written, could in tally.could_fail.items():
            could_fail[written] = could or could_fail.get(written, False)
    vacuous = " and ".join(to_text(written) for written, could in could_fail.items() if not could)
    if vacuous:
        return f"Wherever it was tried, {vacuous} could not have failed."
    moot = claim.role == FACT or all(hypotheses.standing(claim, t.reading).unmet for t in tallies)
    if moot or can_fail(hypotheses.claims, claim, numbers_of(hypotheses.setting)):
        return ""
    return "No measurements were found that would have broken it, so it may hold of any model."


def _outcome(tally: Tally, standing: Standing, observation: Observation) -> tuple[Outcome, str]:
    claim, worst = tally.claim, tally.worst
    if tally.violated and worst:
        seen = f"{worst.formula} fails{worst.place}, with {worst.sides}."
        excuse = _excuse(tally, observation.approximates)
        if excuse and standing.premises is Premises.MET:
            return Outcome.UNDECIDED, f"{seen} {excuse}"
        return Outcome.FAILS, seen
    if tally.doubt:
        return Outcome.UNDECIDED, f"{tally.doubt}."
    if not tally.points:
        return Outcome.UNDECIDED, "it applied at no point of the run."
    if claim.hides_constant:
        return Outcome.MEASURED, f"it needs a constant of {short_number(tally.constant)}."
    place = worst.place if worst else ""
    points = f"{tally.points:,} point{'s' * (tally.points > 1)}"
    if all(part.condition.operator == "==" for part in claim.parts):
        return Outcome.HOLDS, f"the sides agree to within rounding at {points}."
    return (
        Outcome.HOLDS,
        f"it holds at {points}, with least slack {short_number(tally.slack)}{place}.",
    )


def _excuse(tally: Tally, approximates: Approximation) -> str:
    """Why a violation inside the premises is still no refutation."""
    claim = tally.claim
    if claim.probability:
        return "One draw cannot refute a statement of probability."
    if claim.role == "condition":
        return "It is a hypothesis, which the paper does not assert."
    if claim.eventually and not tally.settled:
        return "The claim is about the limit, and training may yet change this."
    return approximation(claim, approximates)


def approximation(claim: Claim, approximates: Approximation) -> str:
    """A sentence, if the engine is too approximate to refute this claim."""
    any_path = claim.path_independent or claim.eventually
    if approximates == "nothing" or (approximates == "path" and any_path):
        return ""
    return "The engine only approximates the model, so this refutes nothing."


def strongest(verdicts: Iterable[Verdict]) -> Iterator[Verdict]:
    """One verdict for each claim, form and basis: the one that says the most."""
    groups: dict[tuple[str, str, str], list[Verdict]] = {}
    for verdict in verdicts:
        groups.setdefault((verdict.id, verdict.form, verdict.basis), []).append(verdict)
    for group in groups.values():
        best = min(group, key=_weakness)
        others = (v for v in group if (v.outcome, v.premises) != (best.outcome, best.premises))
        notes = {(v.outcome, v.premises): f"{v.reason} {_THERE[v.premises]}" for v in others}
        growth = next((verdict.growth for verdict in [best, *group] if verdict.growth), ())
        yield replace(best, reason=" ".join([best.reason, *notes.values()]), growth=growth)


def _weakness(verdict: Verdict) -> tuple[int, ...]:
    # A doubt raised by a violation outranks a pass; one raised by a lack of points does not.
    doubted = verdict.outcome is Outcome.UNDECIDED and verdict.point is not None
    order = {Outcome.FAILS: 0, Outcome.UNDECIDED: 1 if doubted else 3}
    return (
        not verdict.refutes,
        not verdict.breaks,
        not verdict.persistence,
        order.get(verdict.outcome, 2) == 3,
        [Premises.MET, Premises.UNDECIDED, Premises.UNMET].index(verdict.premises),
        order.get(verdict.outcome, 2),
        bool(verdict.untested),
    )

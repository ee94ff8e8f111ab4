"""`mutate`: can each check fail?

Every explicit claim is changed in small ways. A mutant is `caught` if a case refutes it. Many
changes only weaken a bound, so an uncaught one is `true` if algebra proves it or derives it from
the original, and otherwise it `survives`. No mutant may be both caught and proved.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from functools import lru_cache
from typing import Any

from theorycheck.core import DEFAULT_THEORY
from theorycheck.core.display import Block, Displayable, Heading, Table
from theorycheck.core.errors import InputError, LimitError
from theorycheck.core.progress import Progress, silent
from theorycheck.core.results import Verdict
from theorycheck.core.verdict import Premises
from theorycheck.empirical.lemma_claims import search_claim, seconds_for
from theorycheck.empirical.search.hunting import generated_cases
from theorycheck.empirical.trajectory import run_case
from theorycheck.formula.printing import to_text
from theorycheck.formula.tree import Comparison
from theorycheck.models.interface import ModelSource
from theorycheck.models.stages import Case
from theorycheck.solver.lemmas.proofs import Prover
from theorycheck.solver.lemmas.weakening import is_weaker
from theorycheck.theory.claims import Claim
from theorycheck.theory.claims.lemmas import is_lemma
from theorycheck.theory.claims.trust import Z3
from theorycheck.theory.claims.unread import unread
from theorycheck.workflows import mutants
from theorycheck.workflows.claims.tester import ClaimTester
from theorycheck.workflows.claims.workers import each_claim
from theorycheck.workflows.sources import TheorySource, load_theory

_SEARCHES = 10
"""A lemma's mutants are searched one by one, and each gets this much less of the budget."""
_FURTHER = 5
"""A mutant that is neither caught nor shown true is tried on this many times more cases."""


@dataclass(frozen=True)
class Mutant:
    claim: str
    kind: str
    """`sign`, `term`, `exponent`, `tighter`, or `hypothesis` if one was left out."""
    formula: str
    fate: str
    """`caught`, `true`, `survives`, or `unsound` if it was both refuted and proved."""
    loses_proof: bool
    """The original is proved and this is not, so the test suite would notice the change."""


@dataclass(frozen=True)
class Mutation(Displayable):
    mutants: tuple[Mutant, ...]
    false: tuple[str, ...] = ()
    """The claims that fail as they stand, so that to catch their mutants would show nothing."""

    def count(self, fate: str) -> int:
        return sum(mutant.fate == fate for mutant in self.mutants)

    @property
    def score(self) -> float | None:
        """The share caught, of the mutants that are not known to be true."""
        suspects = len(self.mutants) - self.count("true")
        return self.count("caught") / suspects if suspects else None

    def blocks(self) -> Iterator[Block]:
        score = "no score" if self.score is None else f"score {self.score:.1%}"
        fates = Counter(mutant.fate for mutant in self.mutants)
        yield Heading(f"{len(self.mutants)} mutants, {score}")
        yield ", ".join(
            f"{fates[fate]} {fate}" for fate in ("caught", "true", "survives", "unsound")
        )
        if left := [m for m in self.mutants if m.fate in ("survives", "unsound")]:
            rows = [(m.claim, m.fate, "lost" if m.loses_proof else "", m.formula) for m in left]
            yield Table(("claim", "fate", "proof", "mutant"), rows)
            yield "A survivor held in every case tried. It may be true, with no proof found."
        if self.false:
            yield f"Left out, since the claim itself fails: {', '.join(self.false)}."

    def to_json(self) -> dict[str, Any]:
        return {
            "schema": 1,
            "score": self.score,
            "mutants": list(map(asdict, self.mutants)),
            "false": list(self.false),
        }


def mutate(
    claims: str | Iterable[str] = (),
    *,
    theory: TheorySource = DEFAULT_THEORY,
    model: ModelSource = None,
    seed: int = 0,
    budget: int = 80,
    progress: Progress = silent,
) -> Mutation:
    """Mutate the named claims, or all, in the form that is believed true."""
    tester = ClaimTester.of(load_theory(theory), model)
    named = tester.claims.select([claims] if isinstance(claims, str) else claims)
    chosen = [claim for claim in named if _is_explicit(claim, tester)]
    if not chosen or budget < 1:
        raise InputError(
            "Mutation needs a budget, and a claim with explicit constants that stands."
        )
    found: list[Mutant] = []
    false = []
    for done, batch in enumerate(each_claim(_mutate, tester, model, chosen, budget, seed)):
        progress("Mutating", (done + 1) / len(chosen))
        found += batch or []
        false += [chosen[done].name] * (batch is None)
    return Mutation(tuple(found), tuple(false))


def _is_explicit(claim: Claim, tester: ClaimTester) -> bool:
    """Whether one case could refute it. Limits, probabilities and open premises rule that out."""
    named = (tester.claims.premises.get(id) for id in claim.premises)
    vague = any(premise and not (premise.conditions or premise.option) for premise in named)
    stands = claim is tester.claims.best(claim.id) and claim not in tester.kept
    inexact = claim.hides_constant or claim.probability or claim.eventually
    return bool(claim.goals) and stands and not (vague or inexact)


def _mutate(tester: ClaimTester, claim: Claim, budget: int, seed: int) -> list[Mutant] | None:
    claims = tester.claims
    if is_lemma(claims, claim) and (
        claim.whole or unread(claims, claim) or tester.is_open_lemma(claim)
    ):
        return _by_search(tester, claim, budget // _SEARCHES, seed)
    return _by_cases(tester, claim, budget, seed)


def _by_search(tester: ClaimTester, claim: Claim, budget: int, seed: int) -> list[Mutant] | None:
    """Each mutant of a lemma is attacked as the lemma itself is. None if that fails already."""
    candidates, quick = list(mutants.slips(tester.claims, claim)), tester.prove.without_z3()

    def attack(form: Claim, prover: Prover) -> list[Verdict]:
        """Even what is proved is searched: for its margin, and to expose a false proof."""
        found = search_claim(tester.claims, form, seconds=seconds_for(budget), seed=seed)
        return [*filter(None, [prover(form)]), found]

    proved = True
    for place, goal in enumerate(claim.goals):
        verdicts = attack(piece := mutants.alone(claim, place, goal), tester.prove)
        if any(verdict.breaks for verdict in verdicts):
            return None
        proved &= any(verdict.proves for verdict in verdicts)
        margins = (v.slack for v in verdicts if v.slack is not None)
        if isinstance(goal, Comparison) and (margin := next(margins, None)) is not None:
            # The search measures against the two sides together.
            candidates.append(("tighter", mutants.tightened(piece, 2 * max(margin, 0))))
    described = [(kind, to_text(mutant.goals[0]), mutant) for kind, mutant in candidates]
    described += [("hypothesis", f"without {to_text(g)}", m) for g, m in mutants.unguarded(claim)]
    found = []
    for kind, formula, mutant in described:
        with suppress(InputError):  # it mismatches types or leaves a range, and would not load
            verdicts = attack(mutant, quick)
            shown = any(verdict.proves for verdict in verdicts)
            fate = _fate(caught=any(verdict.breaks for verdict in verdicts), shown=shown)
            found.append(Mutant(claim.name, kind, formula, fate, proved and not shown))
    return found


def _fate(*, caught: bool, shown: bool) -> str:
    if caught:
        return "unsound" if shown else "caught"
    return "true" if shown else "survives"


def _by_cases(tester: ClaimTester, claim: Claim, budget: int, seed: int) -> list[Mutant]:
    pieces = [replace(claim, parts=(part,)) for part in claim.parts]
    candidates = list(mutants.slips(tester.claims, claim))
    alive = [mutant for _, mutant in candidates]
    closest: dict[Claim, tuple[float, Case]] = {}
    for case in generated_cases(claim, tester.model.stages, budget=budget, seed=seed):
        verdicts = _run(tester, [*pieces, *alive], case)
        alive = [m for m in alive if not (m in verdicts and verdicts[m].breaks)]
        for piece in pieces:
            slack = _slack(piece, verdicts.get(piece))
            if slack is not None and (piece not in closest or slack < closest[piece][0]):
                closest[piece] = slack, case
    for piece, (slack, case) in closest.items():
        candidates.append(("tighter", tighter := mutants.tightened(piece, slack)))
        alive += [m for m, verdict in _run(tester, [tighter], case).items() if not verdict.breaks]
    original, proved = tester.prove(claim), tester.prove.proves(claim)
    # Every false mutant would use up z3's time limit, so at first it is asked only if needed.
    prover = tester.prove if original and Z3 in original.trusts else tester.prove.without_z3()

    breaking = {m for _, m in candidates if (algebra := prover(m)) and algebra.breaks}
    alive = [mutant for mutant in alive if mutant not in breaking]
    kept = {m for _, m in candidates if prover.proves(m)}
    weaker = {m for m in alive if m not in kept and is_weaker(tester.claims, m, claim)}
    if suspects := [mutant for mutant in alive if mutant not in kept | weaker]:
        caught = _caught(tester, claim, suspects, _FURTHER * budget, seed + 1)
        alive = [mutant for mutant in alive if mutant not in caught]
        kept |= {m for m in suspects if m not in caught and tester.prove.proves(m)}

    def judged(kind: str, mutant: Claim) -> Mutant:
        fate = _fate(caught=mutant not in alive, shown=mutant in kept | weaker)
        formula = to_text(mutant.parts[0].condition)
        return Mutant(claim.name, kind, formula, fate, proved and mutant not in kept)

    return [judged(kind, mutant) for kind, mutant in candidates]


def _caught(
    tester: ClaimTester, claim: Claim, suspects: list[Claim], budget: int, seed: int
) -> set[Claim]:
    caught: set[Claim] = set()
    for case in generated_cases(claim, tester.model.stages, budget=budget, seed=seed):
        if left := [mutant for mutant in suspects if mutant not in caught]:
            caught |= {m for m, verdict in _run(tester, left, case).items() if verdict.breaks}
    return caught


@lru_cache(maxsize=1024)
def _renamed(claim: Claim) -> Claim:
    """Verdicts are told apart by id, which a claim's mutants share."""
    return replace(claim, id=f"{claim.id}~{id(claim)}")


def _run(tester: ClaimTester, claims: list[Claim], case: Case) -> dict[Claim, Verdict]:
    numbered = {_renamed(claim).id: claim for claim in claims}
    with suppress(LimitError):
        found = run_case(
            tester.claims, [*map(_renamed, claims)], tester.model.stages[case.stage], case
        )
        return {numbered[verdict.id]: verdict for verdict in found}
    return {}


def _slack(piece: Claim, verdict: Verdict | None) -> float | None:
    if verdict is None or verdict.slack is None or verdict.premises is not Premises.MET:
        return None
    if piece.parts[0].condition.operator == "==":
        return 0 if verdict.point and verdict.point.left else None
    return verdict.slack if verdict.slack > 0 else None  # often 0 against 0, which nothing tightens

"""Checking the saved proof of a claim, with no search. What must be shown comes from the theory."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from theorycheck.core.proofs import ClaimProof, ProofEntry
from theorycheck.core.verdict import Outcome
from theorycheck.kernel.lemmas import certificates
from theorycheck.kernel.rules import InvalidProofError, require
from theorycheck.solver.lemmas import parameters, whole
from theorycheck.solver.lemmas.derivation import derive
from theorycheck.solver.lemmas.proofs import applies
from theorycheck.solver.lemmas.steps import Step
from theorycheck.solver.obligations import require_implied
from theorycheck.solver.proving import parts_of
from theorycheck.solver.scripts.library import Library
from theorycheck.solver.whole.problems import Proof
from theorycheck.theory.claims import Claim, Claims, trust
from theorycheck.theory.claims.lemmas import fixed_for, is_lemma


class Grounds(NamedTuple):
    """What a checked proof takes as given."""

    lemmas: Sequence[Claim]
    trusts: Sequence[str]


def rechecked(library: Library, claim: Claim, proof: ClaimProof) -> Grounds:
    """Raises InvalidProofError unless the certificates prove the claim."""
    claims = library.claims
    if [part["kind"] for part in proof["parts"]] == ["script"]:
        require(library.covers(claim), "the theory has no script for it")
        require(not (found := library.of_claim(claim)).fault, found.fault)
        return Grounds(list(found.claims), ())
    forms = (form for id in claim.uses for form in (claims.printed(id), claims.repaired(id)))
    cited = {form.name: form for form in forms if form}
    require(cited.keys() >= set(proof["lemmas"]), "it takes a lemma that the claim does not use")
    lemmas, parts = [cited[name] for name in proof["lemmas"]], proof["parts"]
    require(len(kinds := {part["kind"] for part in parts}) == 1, "its parts are not of one kind")
    require(kinds != {"script"}, "a script has one part")
    check = {"step": _derived, "lemma": _stated_whole, "answer": _by_solver}[kinds.pop()]
    given, trusts = check(claims, claim, lemmas, parts)
    return Grounds(given, [name for name in trusts if not library.settles(name, claim)])


def _derived(
    claims: Claims, claim: Claim, lemmas: Sequence[Claim], parts: Sequence[ProofEntry]
) -> Grounds:
    def is_shown(step: Step) -> bool:
        text = step.text
        for part in (part for part in parts if part["goal"]["text"] == text):
            with suppress(InvalidProofError):
                return bool(certificates.check(step.problem, step.goal, part["certificate"]))
        return False

    require(claim.proof is not None and claim.parts, "the claim has no derivation")
    require(all(applies(lemma, claim) for lemma in lemmas), "a lemma does not apply")
    found = derive(claims, claim, lemmas, thorough=False, is_shown=is_shown)
    require(found.outcome is Outcome.HOLDS, "a step has no valid certificate")
    assumed = (claims.printed(id) for id in found.assumed)
    own = [name for name in found.trusts if name != trust.ELIMINATION]
    return Grounds([*lemmas, *(lemma for lemma in assumed if not lemma.probability)], own)


def _stated_whole(
    claims: Claims, claim: Claim, lemmas: Sequence[Claim], parts: Sequence[ProofEntry]
) -> Grounds:
    require(is_lemma(claims, claim), "the claim is not about the symbols alone")
    require(all(whole.is_usable(claims, x, claim) for x in lemmas), "a lemma does not apply")
    require(len(parts) == len(claim.goals), "a formula has no proof")
    setting, problem = fixed_for(claims, claim), whole.problem_for(claims, claim, lemmas)
    proofs = [
        Proof.checked(setting, problem, goal, part["certificate"])
        for goal, part in zip(claim.goals, parts, strict=True)
    ]
    ids = [id for proof in proofs for id in proof.clauses]
    defaults = [trust.default(name) for proof in proofs for name in proof.defaults]
    return Grounds([*lemmas, *whole.assumed(claims, claim, ids)], defaults)


def _by_solver(
    claims: Claims, claim: Claim, _: Sequence[Claim], parts: Sequence[ProofEntry]
) -> Grounds:
    require(claim.parts and not claim.needs_run(claims.measurements), "the claim needs a run")
    least = parts[0]["certificate"]["least"]
    floors = [] if least is None else [parameters.floor(claims, claim, least)]
    setting, goals = parameters.question(claims, claim, claim.premises, *floors)
    require(len(goals := parts_of(goals, setting.theory)) == len(parts), "a formula has no proof")
    for goal, part in zip(goals, parts, strict=True):
        require_implied(setting, {"using": None}, goal, part["certificate"])

    def gathered(key: str) -> Iterator[str]:
        return (name for part in parts for name in part["certificate"]["proof"][key])

    assumed = whole.assumed(claims, claim, gathered("clauses"))
    return Grounds(assumed, [*map(trust.default, gathered("defaults"))])

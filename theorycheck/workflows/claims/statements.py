"""Claims as the record keeps them: what each says, and how it stands after all the verdicts."""

from collections.abc import Iterator, Mapping, Sequence
from typing import cast

from theorycheck.core.results import Verdict
from theorycheck.core.verdict import Outcome, Premises
from theorycheck.formula.printing import to_latex, to_text
from theorycheck.formula.symbols import Symbol
from theorycheck.formula.tree import Formula, Name, names
from theorycheck.formula.whole.drafts import for_print
from theorycheck.report.schema import (
    Described,
    FactEntry,
    FindingEntry,
    FormEntry,
    Role,
    Scoped,
    Stated,
    Statement,
    Status,
    VerdictEntry,
    Written,
)
from theorycheck.theory.claims import Claim, Claims
from theorycheck.theory.claims.claim import Measurement, as_changed
from theorycheck.theory.values import read_value
from theorycheck.workflows.claims.assessment import Assessment, Word, most_telling
from theorycheck.workflows.claims.facts import facts_of
from theorycheck.workflows.claims.glossary import bounds_on, kind_of
from theorycheck.workflows.claims.tester import ClaimTester


def verdict_entry(verdict: Verdict) -> VerdictEntry:
    return cast(VerdictEntry, verdict.to_json())


def _defined_by(head: Formula) -> str:
    return names(head)[0]


def describe_form(claims: Claims, claim: Claim) -> Stated:
    def written(formula: Formula) -> Written:
        return {
            "text": to_text(formula),
            "latex": to_latex(for_print(formula, claims.signature), claims.spellings),
        }

    def scoped(formula: Formula, scope: str) -> Scoped:
        about = claims.scopes[scope].about if scope else ""
        return {**written(formula), "scope": scope, "scope_about": about}

    def rate(name: str, source: str) -> Written:
        order = written(read_value(source, claims.theory.spellings))
        spelled = to_latex(Name(name), claims.spellings)
        latex = rf"{spelled} = \Theta\left({order['latex']}\right)"
        return {"text": f"{name} = Θ({order['text']})", "latex": latex}

    def described(kinds: Mapping[str, Measurement] | Mapping[str, Symbol]) -> list[Described]:
        return [
            {"name": name, "name_latex": claims.spellings[name], "about": kinds[name].about}
            for name in mentions
            if name in kinds
        ]

    def declared(entry: Described) -> Described:
        symbol = claims.theory.symbols[entry["name"]]
        return {**entry, "kind": kind_of(symbol), "domain": list(map(written, bounds_on(symbol)))}

    signature, is_whole = as_changed(claims.signature, claim), claim.whole is not None
    mentions = signature.reached(claim.mentions) if is_whole else claim.mentions
    symbols = described(claims.theory.symbols)
    lines = [(Name(n), claim.definitions[n]) for n in mentions if n in claim.definitions]
    rules = [(r.head, r.body) for r in signature.rules if _defined_by(r.head) in mentions]

    return {
        "about": claim.about,
        "formulas": [scoped(part.condition, part.scope) for part in claim.parts]
        or [scoped(goal, "") for goal in claim.goals],
        "when": [written(condition) for condition in claim.guards],
        "definitions": [
            {"name": to_text(head), "name_latex": written(head)["latex"], **written(body)}
            for head, body in (*lines, *rules)
        ],
        "measurements": described(claims.measurements),
        "symbols": list(map(declared, symbols)) if is_whole else symbols,
        "probability": written(claim.probability) if claim.probability else None,
        "eventually": claim.eventually,
        "grow": claim.grow,
        "rates": [rate(name, source) for name, source in claim.rates.items()],
        "assumes": list(claim.assumes),
        "inherited": list(claim.inherited),
        "in_force": list(claim.in_force),
    }


def statements(
    tester: ClaimTester, assessed: Mapping[Claim, Assessment], findings: Sequence[FindingEntry] = ()
) -> list[Statement]:
    """One entry for each claim, in the order written."""
    claims = tester.claims
    ancestors = {id: claims.rests_on(id) for id in claims.ids}
    refuted = {claim.name for claim, found in assessed.items() if found.word is Word.REFUTED}

    def form(claim: Claim) -> FormEntry:
        found = assessed[claim]
        verdict, kept = found.verdict, tester.kept.get(claim)
        failure = verdict_entry(verdict) if verdict and verdict.breaks else None
        trusts = verdict.trusts if verdict and found.word in (Word.FOLLOWS, Word.REFUTED) else ()
        return {
            **describe_form(claims, claim),
            "status": cast(Status, str(found.status)),
            "standing": found.word.value,
            "why": found.why,
            "trusts": list(trusts),
            "given_refuted": [name for name in trusts if name in refuted],
            "refutation": failure if found.word is Word.REFUTED else None,
            "objection": None if found.word is Word.REFUTED else failure,
            "as_recorded": bool(verdict and kept and kept.is_case_of(verdict)),
            "proof": verdict.proof if verdict and verdict.proves else None,
        }

    def entry(id: str) -> Statement:
        printed, repaired = claims.printed(id), claims.repaired(id)
        false = [used for used in ancestors[id] if used in refuted]
        found: Statement = {
            "id": id,
            "title": printed.title,
            "place": printed.place,
            "role": cast(Role, printed.role),
            "uses": list(printed.uses),
            "dependents": [other for other in claims.ids if id in ancestors[other]],
            "rests_on_refuted": false,
            "rests_on_unrepaired": [used for used in false if claims.best(used).name in refuted],
            "causes": [finding["id"] for finding in findings if id in finding["claims"]],
            "repairs": list(printed.repairs),
            "repaired_by": {
                name: repair
                for repair in printed.repairs
                for name in (
                    *claims.repairs[repair].definitions,
                    *map(to_text, claims.repairs[repair].rules),
                    *claims.repairs[repair].assumes,
                )
            },
            "printed": form(printed),
            "repaired": form(repaired) if repaired else None,
        }
        if not printed.confirmed:
            found["draft"] = {"latex": printed.latex, "doubts": list(printed.doubts)}
        return found

    return [entry(id) for id in claims.ids]


def fact_entries(
    claims: Claims, verdicts: Sequence[Verdict], conflicts: Mapping[str, str]
) -> Iterator[FactEntry]:
    """What proofs take for granted, and how each fared."""
    for fact in facts_of(claims):
        own = [verdict for verdict in verdicts if verdict.id == fact.id]
        passed = (v for v in own if v.outcome is Outcome.HOLDS and v.premises is Premises.MET)
        if fact.id in conflicts:
            standing, why = "conflicting", conflicts[fact.id]
        elif not most_telling(own) and (proof := next((v for v in own if v.certified), None)):
            standing, why = "proved", proof.reason
        elif verdict := most_telling(own) or next(passed, None):
            standing, why = "broken" if verdict.breaks else "held", verdict.reason
        else:
            standing, why = "untested", own[0].reason if own else "No model measures it."
        formulas = describe_form(claims, fact)["formulas"]
        yield {"id": fact.id, "formulas": formulas, "standing": standing, "why": why}

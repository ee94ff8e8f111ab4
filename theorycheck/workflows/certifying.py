"""`certify`: the certificates of a saved answer, or of every proof in a record."""

from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from theorycheck.core.verdict import Form, Outcome
from theorycheck.kernel.rules import require
from theorycheck.report.schema import FormEntry, Record
from theorycheck.solver import certifying
from theorycheck.solver.certifying import Certification, Finding
from theorycheck.solver.obligations import TrustedError
from theorycheck.solver.scripts import keeping
from theorycheck.solver.scripts.library import Library
from theorycheck.theory import Theory, load_theory
from theorycheck.theory.claims import Claim, Claims, load_claims, trust

_STATED = ("formulas", "when", "definitions", "assumes", "inherited")
_STANDINGS = ("proved", "follows")
_UNCERTIFIED = (trust.Z3, trust.ELIMINATION, trust.SIZES, trust.ORDERS)
_NOT_COVERED = ("refutations (see `replay`)", "tests", "prose and LaTeX")


def certify(answer: certifying.Saved, theory: Theory | None) -> Certification:
    if isinstance(answer, str | Path) and Path(answer).is_dir():
        answer = Path(answer) / "report.json"
    with certifying.opened(answer) as saved:
        if "statements" not in saved:
            return certifying.certify(saved, theory=theory)
        from theorycheck.report.validating import validate

        record = validate(dict(saved))
        claims = load_claims(theory or load_theory(record["theory"]["reference"]))
        with certifying.refusing_damage():
            return Certification(claims.theory.name, (*_findings(claims, record),), _NOT_COVERED)


def _findings(claims: Claims, record: Record) -> Iterator[Finding]:
    if (record["theory"]["hash"], record["theory"]["claims_hash"]) != (
        claims.theory.digest,
        claims.digest,
    ):
        note = "they differ, so the proofs are held against the files as they are now"
        yield Finding("The theory's files are the record's", Outcome.UNDECIDED, note)
    kept = {**keeping.read(claims), **record.get("certificates", {})}
    library = Library(claims, kept, seconds=0)
    entries = {
        (statement["id"], form): entry
        for statement in record["statements"]
        for form, entry in zip(Form, (statement["printed"], statement["repaired"]), strict=True)
        if entry
    }
    for (id, form), entry in entries.items():
        if entry["status"] == "proved" or entry.get("standing") in _STANDINGS:
            name = id if form is Form.PRINTED else f"{id} (repaired)"
            given = " follows from what it trusts" if entry.get("trusts") else " is proved"
            check = partial(_check, library, claims.forms.get((id, form)), entries)
            yield certifying.finding(name + given, check)


def _check(
    library: Library, claim: Claim | None, entries: Mapping[tuple[str, Form], FormEntry]
) -> None:
    from theorycheck.solver.lemmas.rechecking import rechecked
    from theorycheck.solver.lemmas.whole import carries_over
    from theorycheck.workflows.claims.statements import describe_form

    claims = library.claims
    require(claim, "the theory has no such claim")
    assert claim
    entry = entries[claim.id, claim.form]
    if not (proof := entry.get("proof")):
        tools = [name for name in entry.get("trusts", ()) if name in _UNCERTIFIED]
        raise TrustedError("it has no certificate" + f": {', '.join(tools)}" * bool(tools))
    stated: Mapping[str, Any] = describe_form(claims, claim)
    saved: Mapping[str, Any] = entry
    require(
        all(_texts(saved[k]) == _texts(stated[k]) for k in _STATED),
        "the theory states it otherwise",
    )
    lemmas, needed = rechecked(library, claim, proof)
    listed = set(entry["trusts"])
    standing = (entry["status"], entry["standing"])
    require(standing == ("proved", _STANDINGS[bool(listed)]), "its standing is not its proof's")
    lacking, bare = [name for name in needed if name not in listed], []
    for lemma in (lemma for lemma in lemmas if lemma.name not in listed):
        other = entries[lemma.id, lemma.form]
        passed_on = other["status"] == "proved" and set(other["trusts"]) <= listed
        if not (passed_on and carries_over(claims, lemma, claim)):
            lacking.append(lemma.name)
        elif not (other.get("proof") or set(other["trusts"]) & set(_UNCERTIFIED)):
            bare.append(lemma.name)
    require(not lacking, f"it also rests on {', '.join(lacking)}")
    if bare:
        raise TrustedError(f"it rests on {', '.join(bare)}, with no certificate")


def _texts(entries: list[Any]) -> list[Any]:
    """Without their LaTeX, which a later version may set otherwise."""
    return [
        x if isinstance(x, str) else (x["text"], x.get("scope"), x.get("name")) for x in entries
    ]

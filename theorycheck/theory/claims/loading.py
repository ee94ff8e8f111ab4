"""The claim tables of a theory file, and of the files that it includes, to `Claims`."""

import hashlib
from collections.abc import Iterator, Mapping
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter
from itertools import chain
from pathlib import Path
from typing import Any

from theorycheck.core.errors import InputError, LimitError, located, one_of
from theorycheck.core.files import read_bytes
from theorycheck.core.verdict import Form
from theorycheck.formula import limits
from theorycheck.theory import Theory, catalog
from theorycheck.theory.claims.claim import CONFIRMATION, Claim, Claims, Premise, Repair, as_changed
from theorycheck.theory.claims.entries import FormulaReader, claim_fields, flag, with_current_keys
from theorycheck.theory.claims.unread import unread
from theorycheck.theory.documents import read_document, table, text, texts
from theorycheck.theory.loading import CLAIM_KEYS, CLAIM_TABLES, flattened

_LOADED: dict[tuple[object, ...], Claims] = {}


def load_claims(theory: Theory) -> Claims:
    """Read a theory's claims. Like the theory itself, this runs no code."""
    path = catalog.locate("theory", theory.reference)
    included = texts(theory.document.get("include", []))
    # A model asks for its claims at every run, so the files are parsed only if they have changed.
    if (key := (path, theory.digest, *(_content(path, name) for name in included))) in _LOADED:
        return _LOADED[key]
    documents = [
        with_current_keys({k: v for k, v in theory.document.items() if k != "definitions"})
    ]
    for name in included:
        with located(name):
            tables = with_current_keys(read_document(path.parent / name))
            documents.append(dict(table(tables, CLAIM_KEYS)))
    digest = hashlib.sha256(repr([theory.digest, documents]).encode()).hexdigest()
    with located(path.name):
        folder = path.parent / "counterexamples" / path.stem
        return _LOADED.setdefault(key, _build(theory, documents, folder, digest))


def _content(beside: Path, name: str) -> bytes:
    with located(name):
        return hashlib.sha256(read_bytes(beside.parent / name, limits.FILE_BYTES)).digest()


def _build(theory: Theory, documents: list[dict[str, Any]], folder: Path, digest: str) -> Claims:
    tables = {key: dict(_merged(key, documents)) for key in CLAIM_TABLES}
    if len(tables["claims"]) > limits.CLAUSES:
        raise LimitError(f"The theory has more claims than the limit of {limits.CLAUSES:,}.")
    reader = FormulaReader(theory, tables)
    report = with_current_keys(dict(_merged("report", documents)))
    claims = Claims(
        theory=theory,
        forms={},
        measurements=reader.each("measurements", reader.measurement),
        scopes=reader.each("scopes", reader.scope),
        premises=reader.each("premises", lambda entry: _premise(entry, reader)),
        facts=reader.each("facts", reader.parts),
        repairs={id: _repair(id, entry, reader) for id, entry in tables["repairs"].items()},
        in_force=(),
        signature=reader.signature,
        spellings=reader.spellings,
        as_unknowns=tuple(
            frozenset(texts(level)) for d in documents for level in d.get("as_unknowns", [])
        ),
        region=_symbols(report, "region", theory),
        keep_fixed=_symbols(report, "keep_fixed", theory),
        tables=tables,
        counterexamples=folder,
        digest=digest,
    )
    always_assumed, in_force = (
        [id for document in documents for id in texts(document.get(key, []))]
        for key in ("always_assumed", "in_force")
    )
    with located("in_force"):
        claims = replace(claims, in_force=_premise_ids(in_force, claims, {}))
    claims = replace(claims, always_assumed=tuple(always_assumed))
    claims = replace(claims, forms=_forms(claims, reader))
    _require_in_range(claims)
    return claims


def _require_in_range(claims: Claims) -> None:
    """Which indices occur depends on a claim's hypotheses, so this comes last.

    A draft has many claims whose guards keep them in range. Each is looked at when it is tested.
    """
    if any(unread(claims, claim) or claim.whole for claim in claims):
        from theorycheck.theory.claims.lemmas import is_lemma, lemmas_of

        for claim in (claim for claim in claims if claim.confirmed and is_lemma(claims, claim)):
            with located(f"claims.{claim.id}"):
                lemmas_of(claims, claim)


def _merged(key: str, documents: list[dict[str, Any]]) -> Iterator[tuple[str, Any]]:
    seen = set()
    for document in documents:
        with located(key):
            entries = table(document.get(key, {}))
        claims = flattened(entries, "formula", "undecidable", "grow")
        for name, entry in claims if key == "claims" else entries.items():
            if name in seen:
                raise InputError(f"{key}.{name} is declared twice.")
            seen.add(name)
            yield name, entry


def _symbols(report: Mapping[str, Any], key: str, theory: Theory) -> tuple[str, ...]:
    with located(f"report.{key}"):
        given = texts(table(report, ("region", "keep_fixed")).get(key, []))
        if key == "region" and len(set(given)) not in (0, 2):
            raise InputError("Expected the names of two symbols.")
        return tuple(one_of(name, theory.symbols) for name in given)


def _premise(entry: Any, reader: FormulaReader) -> Premise:
    fields = entry if isinstance(entry, Mapping) else {"formula": entry}
    table(fields, ("about", "formula", "option", "equals", "inherited", "large"))
    option = None
    if "option" in fields:
        declared = reader.theory.options[one_of(fields["option"], reader.theory.options)]
        option = declared.name, one_of(fields.get("equals"), declared.choices)
    conditions = reader.conditions(fields.get("formula", []))
    large = one_of(fields["large"], reader.theory.constants) if "large" in fields else ""
    if large and (conditions or option):
        raise InputError("A premise with `large` has no formula or option. Make it two premises.")
    about, inherited = text(fields.get("about", "")), flag(fields, "inherited", True)
    return Premise(about, conditions, option, inherited, large)


def _repair(id: str, entry: Any, reader: FormulaReader) -> Repair:
    with located(f"repairs.{id}"):
        table(entry, ("title", "about", "definitions", "assumes", "notation"))
        definitions, rules = reader.changes(entry.get("definitions", {}))
        title, about = text(entry.get("title", id)), text(entry.get("about", ""))
        assumed = texts(entry.get("assumes", []))
        clauses = ([c.id for c in reader.theory.clauses_named(name)] or [name] for name in assumed)
        assumes = tuple(chain.from_iterable(clauses))
        repair = Repair(id, title, about, definitions, assumes, flag(entry, "notation"), rules)
        reader.require_sound(as_changed(reader.signature, repair))
        return repair


def _forms(claims: Claims, reader: FormulaReader) -> dict[tuple[str, Form], Claim]:
    """Both forms of every claim, each with the premises that it inherits from those it uses."""
    read, fields = reader.each("claims", reader.claim), reader.each("claims", claim_fields)
    changed = {
        id: {**entry, **claim_fields(table(entry.get("repaired", {})))}
        for id, entry in fields.items()
        if read[id].repairs or "repaired" in entry
    }
    repaired = {}
    for id, entry in changed.items():
        with located(f"claims.{id}"):
            repairs = [claims.repairs[name] for name in read[id].repairs]
            signature = as_changed(claims.signature, claims.as_printed.changed_by(repairs))
            claim = reader.claim(entry, signature).changed_by(repairs)
            assumes = (*claim.assumes, *(name for repair in repairs for name in repair.assumes))
            repaired[id] = replace(claim, id=id, form=Form.REPAIRED, assumes=assumes)
    forms: dict[tuple[str, Form], Claim] = {}

    def completed(claim: Claim, entry: Mapping[str, Any]) -> Claim:
        own = _premise_ids(claim.assumes, claims, read)
        sources = [
            forms.get((id, claim.form), forms[id, Form.PRINTED]).premises
            for id in (claim.uses if flag(entry, "inherits", True) else ())
        ]
        assumed = [read[id] for id in own if id in read and not claims.theory.clauses_named(id)]
        sources += [_premise_ids(other.assumes, claims, read) for other in assumed]
        general = flag(entry, "general")
        passed = [
            id
            for ids in (*sources, () if general else claims.always_assumed)
            for id in ids
            if id not in own
        ]
        kept = [id for id in passed if id not in claims.premises or claims.premises[id].inherited]
        inherited = _premise_ids(kept, claims, read)
        for other in assumed:
            claims.require_one_fact(other)
        throughout = () if general or claim.grow else claims.in_force
        in_force = _premise_ids([*throughout, *claim.in_force], claims, {})
        if claim.form is Form.PRINTED and all(claims.repairs[id].notation for id in claim.repairs):
            in_force += claim.repairs  # nothing decides these, so a failure is one to the letter
        in_force += (CONFIRMATION,) * (not claim.confirmed)
        uncited = tuple(id for id in in_force if id not in own + inherited)
        return replace(claim, assumes=own, inherited=inherited, in_force=uncited)

    for id in _in_order(read, repaired, claims):
        with located(f"claims.{id}"):
            forms[id, Form.PRINTED] = completed(replace(read[id], id=id), fields[id])
            if id in repaired:
                forms[id, Form.REPAIRED] = completed(repaired[id], changed[id])
    return {key: forms[key] for id in read for form in Form if (key := (id, form)) in forms}


def _in_order(
    read: Mapping[str, Claim], repaired: Mapping[str, Claim], claims: Claims
) -> list[str]:
    """Each claim after all that either of its forms uses or assumes."""

    def cited(claim: Claim) -> list[str]:
        assumed = (id for id in claim.assumes if not claims.theory.clauses_named(id))
        return [*claim.uses, *(id for id in assumed if id in read and id not in claims.premises)]

    graph = {id: cited(claim) + cited(repaired.get(id, claim)) for id, claim in read.items()}
    try:
        return list(TopologicalSorter(graph).static_order())
    except CycleError as error:
        circle = " → ".join(error.args[1])
        raise InputError(
            f"These claims use each other, or assume, in a circle: {circle}."
        ) from None


def _premise_ids(
    ids: list[str] | tuple[str, ...], claims: Claims, read: Mapping[str, Claim]
) -> tuple[str, ...]:
    """The ids, each once, with a group such as `A3` replaced by its clauses."""
    found: list[str] = []
    for id in ids:
        if clauses := claims.theory.clauses_named(id):
            found += [clause.id for clause in clauses]
        else:
            known = [*(clause.id for clause in claims.theory.assumptions), *claims.premises, *read]
            found.append(one_of(id, known))
    return tuple(dict.fromkeys(found))

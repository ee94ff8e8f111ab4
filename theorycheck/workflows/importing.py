"""`import`: a draft theory from a paper's LaTeX, or the same draft brought up to date."""

import json
import shlex
import warnings
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from pydantic import TypeAdapter, ValidationError
from typing_extensions import TypedDict

from theorycheck.core.display import Block, Displayable, Heading, Table
from theorycheck.core.document import counted
from theorycheck.core.errors import InputError, LimitError, located
from theorycheck.core.files import read_json, require_folder, write_files
from theorycheck.core.schemas import require_schema
from theorycheck.formula import limits
from theorycheck.formula.parse import parse_conditions
from theorycheck.tex.drafting import Draft, cited, wanted
from theorycheck.tex.guards import LAST
from theorycheck.tex.ids import Ids
from theorycheck.tex.merging import Merger, as_saved
from theorycheck.tex.outline import Paper, read_paper
from theorycheck.tex.proposing import Relation, relations_of
from theorycheck.tex.reading import Reading, problem_in, read_all
from theorycheck.theory import Clause, Setting, Theory, load_theory
from theorycheck.theory.claims import load_claims
from theorycheck.theory.documents import parse_toml, read_text
from theorycheck.theory.lemma import Lemma
from theorycheck.theory.loading import build_theory

THEORY, RECORD, SCHEMA = "theory.toml", "imported.json", 1
_START = """# A draft by `theorycheck import`. Edit it freely: importing again keeps your edits.
# Hold each `formula` against its `latex`, add its hypotheses under `when`, and then set
# `confirmed = true`. Only then can it be refuted.
schema = 1
"""
_LAST = {"type": "integer", "about": "where every sequence ends; it need only be large enough"}
_TABLES: tuple[Literal["claims", "assumptions", "symbols"], ...] = (
    "claims",
    "assumptions",
    "symbols",
)
Entries = dict[str, dict[str, Any]]


class _Record(TypedDict):
    """What the last import wrote, by which the next one knows the author's edits."""

    header: dict[str, Any]
    symbols: Entries
    assumptions: Entries
    claims: Entries
    names: dict[str, str]
    origins: dict[str, tuple[str, str]]


@dataclass(frozen=True)
class Imported(Displayable):
    theory: Path
    statements: tuple[Mapping[str, Any], ...]
    formulas: Mapping[str, int]
    """Of the displayed relations: the `total`, those `read`, and of those, how many have no term
    (`in_full`) and how many have doubts (`doubted`)."""
    unread: Mapping[str, int]
    """How often each reason stopped one."""
    notes: tuple[str, ...]

    def blocks(self) -> Iterator[Block]:
        kinds, counts = Counter(s["kind"] for s in self.statements), self.formulas
        yield Heading(f"Wrote {self.theory}, with {counted(len(self.statements), 'statement')}.")
        yield ", ".join(f"{kind}: {count}" for kind, count in kinds.most_common())
        yield (
            f"Read {counts['read']} of {counted(counts['total'], 'displayed relation')}. Of those, "
            f"{counts['read'] - counts['in_full']} hold a term that is not opened, and "
            f"{counts['doubted']} have `doubts`."
        )
        if commonest := Counter(self.unread).most_common(5):
            yield Table(("not read", "most often since"), [(str(n), why) for why, n in commonest])
        yield from self.notes
        yield f"Next: theorycheck verify --theory {shlex.quote(str(self.theory))}"

    def to_json(self) -> dict[str, Any]:
        return {
            "schema": SCHEMA,
            "theory": str(self.theory),
            "statements": list(self.statements),
            "formulas": dict(self.formulas),
            "notes": list(self.notes),
        }


def import_paper(paper: str | Path, *, out: str | Path) -> Imported:
    """Write `theory.toml` in the folder `out`. If it is there already, its edits are kept."""
    main, folder = Path(paper).expanduser(), Path(out).expanduser()
    if main.suffix.lower() in (".pdf", ".zip", ".gz", ".tar"):
        raise InputError(
            f"{main}: Give the paper's main .tex file, with its other files beside it."
        )
    require_folder(folder)
    path = folder / THEORY
    before, declared = _earlier(folder)
    merger = Merger(read_text(path) if path.exists() else _START, before)
    read = read_paper(main)
    readings = read_all(wanted(relations_of(read)), before["names"], declared)
    if not (read.statements or readings):
        hint = " ".join(read.notes[:3]) or "Is it the main file of the paper?"
        raise InputError(f"{main}: It has no statement and no displayed relation. {hint}")
    record = _write(read, readings, merger, before, declared, main.stem)
    text = merger.document.as_string()
    if len(text.encode()) > limits.FILE_BYTES:
        raise LimitError(
            f"The draft is larger than the limit of {limits.FILE_BYTES:,} bytes. "
            "Import a part of the paper."
        )
    if path.exists():
        with located("Nothing was written, since your edits do not fit the new draft"):
            tables = {key: value for key, value in parse_toml(text).items() if key != "schema"}
            load_claims(build_theory(tables, str(path.absolute())))
    write_files({folder / RECORD: json.dumps({"schema": SCHEMA, **record[0]}), path: text})
    return _summary(path, read, readings, record[1], [*read.notes, *merger.notes])


def _earlier(folder: Path) -> tuple[_Record, list[str]]:
    """The record of the last import, and the names that its theory now declares."""
    if not (folder / THEORY).exists():
        return _Record(header={}, symbols={}, assumptions={}, claims={}, names={}, origins={}), []
    advice = f"Without it, your edits to {THEORY} cannot be told from the draft. Use another --out."
    if not (folder / RECORD).exists():
        raise InputError(f"{folder} has a {THEORY}, and no {RECORD}. {advice}")
    with located(str(folder / RECORD)):
        content = read_json(folder / RECORD, advice)
        schema = content.get("schema") if isinstance(content, dict) else None
        require_schema(schema, SCHEMA, otherwise=f"It is damaged. {advice}")
        try:
            record = TypeAdapter(_Record).validate_python(content)
        except ValidationError:
            raise InputError(f"It is damaged. {advice}") from None
    theory = load_theory(folder / THEORY)
    others = (name for key in ("measurements", "scopes") for name in theory.document.get(key, ()))
    return record, [*theory.spellings, *theory.options, *others]


def _write(
    paper: Paper,
    readings: dict[Relation, Reading],
    merger: Merger,
    before: _Record,
    declared: list[str],
    name: str,
) -> tuple[_Record, Draft]:
    proposed = {name: s for reading in readings.values() for name, s in reading.symbols.items()}
    symbols = {name: proposed[name].entry(name) for name in sorted(proposed, key=str.lower)}
    symbols |= {LAST.name: _LAST} if any(symbol.indices for symbol in proposed.values()) else {}
    merger.keys(header := as_saved({"name": name, "title": paper.title}))
    merger.entries("symbols", symbols := as_saved(symbols), declared)
    now = merger.document.unwrap()
    probe = {key: now[key] for key in ("symbols", "definitions") if key in now}
    theory = build_theory(json.loads(json.dumps(probe), parse_float=str), "")
    edited = {name for name, entry in symbols.items() if now["symbols"].get(name) != entry}
    for relation, reading in readings.items():
        if why := _misfit(theory, reading, is_edited=not edited.isdisjoint(reading.symbols)):
            readings[relation] = Reading(why=why)
    labels = [*(s.label for s in paper.statements), *(r.link.label for r in readings)]
    draft = Draft(paper, readings, Ids(before["origins"], [*now.get("claims", ())], labels))
    removed = {*merger.deleted("claims")}, {*merger.deleted("assumptions")}
    for entry in draft.claims.values():
        for key, absent in zip(("uses", "assumes"), removed, strict=True):
            entry |= {key: [id for id in entry[key] if id not in absent]} if key in entry else {}
    assumptions, claims = as_saved(draft.assumptions), as_saved(draft.claims)
    if in_force := [id for id in assumptions if id not in removed[1]]:
        header["in_force"] = in_force
    merger.keys(header)
    merger.entries("assumptions", assumptions, removed[1])
    merger.entries("claims", claims, removed[0])
    record = _Record(
        header=header, symbols=symbols, assumptions=assumptions, claims=claims, names={}, origins={}
    )
    for key in _TABLES:
        for id in merger.drop_gone(key, record[key]):
            record[key][id] = before[key][id]
            merger.notes += [f"{id} is no longer in the paper, and was kept."] * (key != "symbols")
    kept = {id: origin for id, origin in before["origins"].items() if id in record["claims"]}
    record["origins"] = kept | {
        id: (group, latex) for id, (group, latex) in draft.ids.origins.items()
    }
    named = before["names"] | {symbol.key: name for name, symbol in proposed.items()}
    record["names"] = {key: name for key, name in named.items() if name in record["symbols"]}
    return record, draft


def _misfit(theory: Theory, reading: Reading, *, is_edited: bool) -> str:
    """Why the theory would not load with this formula, as after the author has changed a type."""
    try:
        with warnings.catch_warnings(action="ignore"):
            goals, guards = (
                [
                    c
                    for text in texts
                    for c in parse_conditions(text, theory.spellings, roles=theory.roles)
                ]
                for texts in (reading.formulas, reading.guards)
            )
        for condition in (*goals, *guards):
            theory.kinds.require(condition)
        for goal in goals if is_edited else ():
            Lemma.of(Setting("", theory), goal, [Clause("", guard) for guard in guards])
    except InputError as error:
        return problem_in(error)
    return ""


def _summary(
    path: Path, paper: Paper, readings: Mapping[Relation, Reading], draft: Draft, notes: list[str]
) -> Imported:
    displayed = [reading for relation, reading in readings.items() if relation.math.displayed]
    read = [reading for reading in displayed if reading.formulas]
    statements = (
        {
            "id": draft.id_of[statement],
            "label": statement.label or None,
            "kind": statement.kind,
            "name": statement.name,
            "file": statement.place.file,
            "line": statement.place.line,
            "uses": [other.label or draft.id_of[other] for other in uses],
        }
        for statement, uses in cited(paper).items()
    )
    counts = {
        "total": len(displayed),
        "read": len(read),
        "in_full": sum(not reading.has_terms for reading in read),
        "doubted": sum(bool(reading.doubts) for reading in read),
    }
    whys = Counter(reading.why.partition(", since")[0] for reading in displayed if reading.why)
    return Imported(path, tuple(statements), counts, whys, tuple(notes))

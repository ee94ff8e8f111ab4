"""Formulas to clauses: one for each link of a chain, and each part of an "all of these"."""

from collections.abc import Container, Iterator, Mapping
from dataclasses import replace
from typing import Any

from theorycheck.core.errors import InputError, LimitError, located
from theorycheck.formula import limits
from theorycheck.formula.monotone import conjuncts, has_extremum, span
from theorycheck.formula.parse import Resolve, Roles, Vocabulary, parse_conditions
from theorycheck.formula.tree import Comparison, Condition, substitute, walk
from theorycheck.theory.documents import table, text, texts
from theorycheck.theory.theory import Clause, Theory


def read_conditions(
    source: str,
    vocabulary: Vocabulary,
    *,
    norms: Container[str] = (),
    roles: Roles,
    resolve: Resolve | None = None,
    arbitrary: Container[str] = (),
) -> tuple[Condition, ...]:
    conditions = parse_conditions(
        source, vocabulary, norms=norms, roles=roles, resolve=resolve, arbitrary=arbitrary
    )
    if any(isinstance(n, Comparison) and n.hides_constant for c in conditions for n in walk(c)):
        raise InputError("An assumption cannot hide a constant. Declare one, and use <= or >=.")
    return conditions


def flattened(entries: Mapping[str, Any], *markers: str) -> Iterator[tuple[str, Any]]:
    """Entries by full id. TOML reads the unquoted key `A3.a` as a table inside `A3`."""
    stack = [*entries.items()][::-1]
    while stack:
        id, entry = stack.pop()
        if isinstance(entry, Mapping) and entry and not {*markers, "about"} & set(entry):
            stack += [(f"{id}.{key}", inner) for key, inner in entry.items()][::-1]
        else:
            yield id, entry


def read_clauses(section: str, entries: Mapping[str, Any], theory: Theory) -> tuple[Clause, ...]:
    definitions = theory.written_out
    spans = {**theory.spans, **{name: span(e, theory.spans) for name, e in definitions.items()}}
    splittable = {name: expr for name, expr in definitions.items() if has_extremum(expr)}
    budget = limits.Budget()

    def pieces(source: str) -> Iterator[Condition]:
        for condition in read_conditions(
            source,
            theory.spellings,
            norms=theory.norms,
            roles=theory.roles,
            resolve=theory.resolved,
        ):
            if not theory.signature.is_scalar(condition):
                theory.kinds.require(condition)
                yield condition
                continue
            theory.expand(condition)  # too large a formula is refused before it is split
            if not isinstance(condition, Comparison):
                yield condition
            else:
                yield from conjuncts(substitute(condition, splittable), spans)

    listed = list(flattened(entries, "formula"))
    _require_few(len(listed))
    clauses: list[Clause] = []
    for id, entry in listed:
        with located(f"{section}.{id}"):
            fields = entry if isinstance(entry, Mapping) else {"formula": entry}
            conditions = []
            for source in texts(table(fields, ("formula", "about")).get("formula", [])):
                for piece in pieces(source):
                    budget.spend(substitute(piece, definitions))
                    conditions.append(piece)
                    _require_few(len(clauses) + len(conditions))
            if not conditions:
                raise InputError("Expected a formula.")
            about = text(fields.get("about", ""))
        for index, condition in enumerate(conditions):
            clauses.append(
                Clause(f"{id}.{_letters(index)}" if len(conditions) > 1 else id, condition, about)
            )
    return tuple(clauses)


def assuming(theory: Theory, sources: Any) -> Theory:
    """The theory with further assumptions, whose ids are `also1`, `also2` and so on."""
    if not (added := texts(sources)):
        return theory
    entries = {f"also{place}": source for place, source in enumerate(added, 1)}
    clauses = (*theory.assumptions, *read_clauses("assumptions", entries, theory))
    if len({clause.id for clause in clauses}) < len(clauses):
        raise InputError("The theory has a clause named like `also1`. Rename it.")
    return replace(theory, assumptions=clauses, added=added)


def _require_few(count: int) -> None:
    if count > limits.CLAUSES:
        raise LimitError(f"The theory has more clauses than the limit of {limits.CLAUSES:,}.")


def _letters(index: int) -> str:
    """a, b, …, z, aa, ab, …"""
    head, last = divmod(index, 26)
    return (_letters(head - 1) if head else "") + chr(ord("a") + last)

"""A theory file to a Theory. Reading one never runs code."""

import hashlib
import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from fractions import Fraction
from graphlib import CycleError, TopologicalSorter
from itertools import islice
from pathlib import Path
from typing import Any, get_args

from theorycheck.errors import InputError, LimitError, located
from theorycheck.formula import limits, rigorous
from theorycheck.formula.monotone import Span, conjuncts, span
from theorycheck.formula.parse import Vocabulary, parse_conditions
from theorycheck.formula.printing import default_spelling
from theorycheck.formula.tree import (
    Call,
    Comparison,
    Condition,
    Expr,
    IsInteger,
    Name,
    names,
    number,
    substitute,
    walk,
)
from theorycheck.theory import catalog
from theorycheck.theory.documents import one_of, read_document, table, text, texts
from theorycheck.theory.theory import (
    Clause,
    Option,
    OptionType,
    Statistic,
    Symbol,
    SymbolType,
    Theory,
)
from theorycheck.theory.values import read_option, read_value

_HEADER = ("name", "title", "citation", "model", "examples", "notes")
_TABLES = ("symbols", "definitions", "options", "constraints", "assumptions")
_CLAIM_TABLES = ("claims", "measurements", "include")
_SYMBOL_KEYS = ("type", "about", "latex", "where", "default", "at_most", "caveat")
_STATISTIC_KEYS = ("of", "statistic", "first")
RESERVED = ("theory", "schema", "inferred", "about")
"""Keys of a setting file that are not parameters."""


def load_theory(
    reference: Theory | str | Path = catalog.DEFAULT_THEORY, *, beside: Path | None = None
) -> Theory:
    """Load a shipped theory by name, or any other by path."""
    if isinstance(reference, Theory):
        return reference
    path = catalog.locate("theory", reference, beside=beside)
    is_shipped = path in catalog.shipped("theory").values()
    with located(path.name if is_shipped else str(path)):
        document = {"name": path.stem} | read_document(path)
        return build_theory(document, path.stem if is_shipped else str(path.absolute()))


def build_theory(document: Mapping[str, Any], reference: str) -> Theory:
    table(document, _HEADER + _TABLES + _CLAIM_TABLES)
    tables = {}
    for key in _TABLES:
        with located(key):
            tables[key] = table(document.get(key, {}))
    _require_distinct_names([*tables["symbols"], *tables["definitions"], *tables["options"]])
    spellings = read_spellings({**tables["symbols"], **tables["definitions"]})
    options = {
        name: _option(name, entry, tables["symbols"]) for name, entry in tables["options"].items()
    }
    theory = Theory(
        symbols={k: _symbol(k, v, spellings, options) for k, v in tables["symbols"].items()},
        definitions=read_definitions(tables["definitions"], spellings),
        constraints=(),
        assumptions=(),
        options=options,
        spellings=spellings,
        examples=texts(document.get("examples", [])),
        reference=reference,
        digest=hashlib.sha256(repr(document).encode()).hexdigest(),
        document=document,
        **{key: text(document.get(key, "")) for key in ("name", "title", "citation", "model")},
    )
    constraints, assumptions = (_clauses(key, tables[key], theory) for key in _TABLES[-2:])
    if not assumptions:
        raise InputError('The theory has no [assumptions]. Add one, such as A1 = "d >= n^2".')
    ids = [clause.id for clause in constraints + assumptions]
    if len(set(ids)) < len(ids):
        raise InputError(f"Two clauses have the id '{max(ids, key=ids.count)}'. Rename one.")
    return replace(theory, constraints=constraints, assumptions=assumptions)


def _require_distinct_names(declared: list[str]) -> None:
    seen = set(RESERVED)
    for name in declared:
        if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
            raise InputError(f"'{name}' cannot be a name: use ASCII letters, digits and _.")
        if name in seen:
            raise InputError(f"The name '{name}' is reserved or declared twice. Rename it.")
        seen.add(name)


def read_spellings(entries: Mapping[str, Any]) -> dict[str, str]:
    spellings = {}
    for name, entry in entries.items():
        with located(f"{name}.latex"):
            declared = entry.get("latex", "") if isinstance(entry, Mapping) else ""
            spellings[name] = text(declared) or default_spelling(name)
    return spellings


def in_dependency_order(formulas: Mapping[str, Expr]) -> dict[str, Expr]:
    graph = {name: [n for n in names(expr) if n in formulas] for name, expr in formulas.items()}
    try:
        return {name: formulas[name] for name in TopologicalSorter(graph).static_order()}
    except CycleError as error:
        raise InputError(f"These are defined in a circle: {' → '.join(error.args[1])}.") from None


def read_definitions(entries: Mapping[str, Any], vocabulary: Vocabulary) -> dict[str, Expr]:
    definitions = {}
    for name, entry in entries.items():
        with located(f"definitions.{name}"):
            if isinstance(entry, Mapping):
                entry = table(entry, ("formula", "latex", "about")).get("formula")
            definitions[name] = read_value(entry, vocabulary)
    return in_dependency_order(definitions)


def _option(name: str, entry: Any, symbols: Mapping[str, Any]) -> Option:
    with located(f"options.{name}"):
        table(entry, ("type", "about", "default", "choices", "size"))
        kind = one_of(
            entry.get("type", "choice" if "choices" in entry else "number"), get_args(OptionType)
        )
        option = Option(
            name,
            kind,
            text(entry.get("about", "")),
            choices=texts(entry.get("choices", [])),
            size=one_of(entry.get("size"), symbols) if kind == "spectrum" else "",
        )
        if "default" in entry:
            return replace(option, default=read_option(entry["default"], option))
        return option


def _symbol(name: str, entry: Any, spellings: Vocabulary, options: Mapping[str, Option]) -> Symbol:
    with located(f"symbols.{name}"):
        table(entry, _SYMBOL_KEYS + _STATISTIC_KEYS)
        kind = one_of(entry.get("type", "positive"), get_args(SymbolType))
        domain = [c for t in texts(entry.get("where", [])) for c in _conditions(t, spellings)]
        stated = _stated_span(name, domain)
        if (
            kind != "real"
            and stated.low == -math.inf
            and stated.high > 0
            and not any(_bound_on(name, condition, lower=True) is not None for condition in domain)
        ):
            domain.insert(0, Comparison(">", (Name(name), number(0))))
            stated = Span(0, stated.high, True)
        if kind == "integer":
            domain.insert(0, IsInteger((Name(name),)))
            stated = replace(stated, low=1) if stated.positive else stated
        return Symbol(
            name,
            kind,
            text(entry.get("about", "")),
            spellings[name],
            tuple(domain),
            stated,
            default=read_value(entry["default"], {}) if "default" in entry else None,
            at_most=read_value(entry["at_most"], spellings) if "at_most" in entry else None,
            caveat=text(entry.get("caveat", "")),
            statistic=_statistic(entry, options) if "of" in entry else None,
        )


def _bound_on(name: str, condition: Condition, *, lower: bool) -> Fraction | None:
    """The number by which a condition bounds the bare symbol on one side, if it does."""
    if isinstance(condition, IsInteger):
        return None
    pairs = [(condition.smaller, condition.larger)]
    if condition.operator == "==":
        pairs.append((condition.larger, condition.smaller))
    for smaller, larger in pairs:
        bare, bound = (larger, smaller) if lower else (smaller, larger)
        if bare == Name(name) and not names(bound):
            return rigorous.exact(bound)
    return None


def _stated_span(name: str, domain: list[Condition]) -> Span:
    lows = [(b, c) for c in domain if (b := _bound_on(name, c, lower=True)) is not None]
    highs = [b for c in domain if (b := _bound_on(name, c, lower=False)) is not None]
    positive = any(b == 0 and isinstance(c, Comparison) and c.strict for b, c in lows)
    low = max((bound for bound, _ in lows), default=-math.inf)
    return Span.around(low, min(highs, default=math.inf), positive)


def _statistic(entry: Mapping[str, Any], options: Mapping[str, Option]) -> Statistic:
    first = entry.get("first")
    if first is not None and (type(first) is not int or first < 1):
        raise InputError(f"first = {first} must be a whole number, 1 or more.")
    return Statistic(
        one_of(entry["of"], (name for name, o in options.items() if o.type == "spectrum")),
        one_of(entry.get("statistic"), ("mean", "max", "min")),
        first,
    )


def _conditions(source: str, vocabulary: Vocabulary) -> tuple[Condition, ...]:
    conditions = parse_conditions(source, vocabulary)
    if any(isinstance(c, Comparison) and c.hides_constant for c in conditions):
        raise InputError("An assumption cannot hide a constant. Declare one, and use <= or >=.")
    return conditions


def flattened(entries: Mapping[str, Any], marker: str) -> Iterator[tuple[str, Any]]:
    """Entries by full id. TOML reads the unquoted key `A3.a` as a table inside `A3`."""
    stack = [*entries.items()][::-1]
    while stack:
        id, entry = stack.pop()
        if isinstance(entry, Mapping) and entry and not {marker, "about"} & set(entry):
            stack += [(f"{id}.{key}", inner) for key, inner in entry.items()][::-1]
        else:
            yield id, entry


def _clauses(section: str, entries: Mapping[str, Any], theory: Theory) -> tuple[Clause, ...]:
    spans = {**theory.spans, **{k: span(v, theory.spans) for k, v in theory.written_out.items()}}
    splittable = {
        name: expr
        for name, expr in theory.written_out.items()
        if any(isinstance(node, Call) and node.function in ("min", "max") for node in walk(expr))
    }

    def pieces(condition: Condition) -> Iterator[Condition]:
        theory.expand(condition)
        if isinstance(condition, IsInteger):
            return iter([condition])
        return conjuncts(substitute(condition, splittable), spans)

    clauses: list[Clause] = []
    for id, entry in flattened(entries, "formula"):
        with located(f"{section}.{id}"):
            fields = entry if isinstance(entry, Mapping) else {"formula": entry}
            sources = texts(table(fields, ("formula", "about")).get("formula"))
            found = (
                p for s in sources for c in _conditions(s, theory.spellings) for p in pieces(c)
            )
            conditions = list(islice(found, limits.CLAUSES + 1 - len(clauses)))
            if not conditions:
                raise InputError("Expected a formula.")
            ids = (
                [f"{id}.{_letters(i)}" for i in range(len(conditions))] if conditions[1:] else [id]
            )
            about = text(fields.get("about", ""))
            clauses += [Clause(i, c, about) for i, c in zip(ids, conditions, strict=True)]
        if len(clauses) > limits.CLAUSES:
            raise LimitError(f"The theory has more clauses than the limit of {limits.CLAUSES:,}.")
    return tuple(clauses)


def _letters(index: int) -> str:
    """a, b, …, z, aa, ab, …"""
    head, last = divmod(index, 26)
    return (_letters(head - 1) if head else "") + chr(ord("a") + last)

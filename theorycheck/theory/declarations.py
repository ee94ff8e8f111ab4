"""The entries of a theory's [symbols] and [options] tables."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import Any, get_args

from theorycheck.core.errors import InputError, located, one_of, shown
from theorycheck.formula.building import Role, Roles, Vocabulary
from theorycheck.formula.monotone import pinned, span
from theorycheck.formula.spans import Span
from theorycheck.formula.symbols import Statistic, Symbol, SymbolType
from theorycheck.formula.tree import Comparison, Condition, Expr, IsInteger, names, number
from theorycheck.formula.whole.drafts import resolved, resolved_symbol
from theorycheck.formula.whole.signature import Signature
from theorycheck.theory import structure
from theorycheck.theory.clauses import read_conditions
from theorycheck.theory.documents import table, text, texts
from theorycheck.theory.theory import Option, OptionType
from theorycheck.theory.values import read_option, read_value

_SYMBOL_KEYS = ("type", "about", "latex", "where", "default", "at_most", "caveat")
_STATISTIC_KEYS = ("of", "statistic", "first")
_ARRAY_TYPES: tuple[Role, ...] = ("vector", "matrix", "function")


def declare_option(name: str, entry: Any, symbols: Mapping[str, Any]) -> Option:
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


def role_of(entry: Any) -> Role:
    """What a symbol is, which formulas need to know before its declaration can be read."""
    fields = entry if isinstance(entry, Mapping) else {}
    if "index" in fields:
        return "family"
    return next((role for role in _ARRAY_TYPES if fields.get("type") == role), "scalar")


def declare_symbol(
    name: str,
    entry: Any,
    spellings: Vocabulary,
    roles: Roles,
    options: Mapping[str, Option],
    signature: Signature | None = None,
) -> Symbol:
    """Without the theory's `signature`, its typeset formulas may be left as drafts."""
    with located(f"symbols.{name}"):
        table(entry, _SYMBOL_KEYS + _STATISTIC_KEYS + structure.KEYS)
        kind = one_of(entry.get("type", "positive"), get_args(SymbolType))
        _require_one_source(entry, kind)
        plain = Symbol(name, kind, text(entry.get("about", "")), spellings[name], (), Span())
        symbol = structure.with_structure(plain, entry, spellings, roles)
        symbol = resolved_symbol(symbol, signature) if signature else symbol
        indices = structure.index_spellings(symbol)
        read = partial(read_conditions, roles=roles, arbitrary=indices)
        where = texts(entry.get("where", []))
        domain = [c for source in where for c in read(source, {**spellings, **indices})]
        if signature:
            domain = [resolved(c, signature, symbol.loops) for c in domain]
        stated = Span()
        if not (symbol.shape or symbol.law):
            domain, stated = _with_type(structure.member(symbol), kind, domain)
        return replace(
            symbol,
            domain=structure.of_every_member(symbol, [*structure.implied(symbol), *domain]),
            span=stated,
            default=read_value(entry["default"], {}) if "default" in entry else None,
            at_most=read_value(entry["at_most"], spellings) if "at_most" in entry else None,
            caveat=text(entry.get("caveat", "")),
            statistic=_statistic(entry, options) if "of" in entry else None,
        )


def _with_type(subject: Expr, kind: str, where: list[Condition]) -> tuple[list[Condition], Span]:
    """The conditions on a number with those that its type adds, and where they place it."""
    domain = list(where)
    lows, highs = (list(_bounds(subject, domain, lower=lower)) for lower in (True, False))
    high = min((bound.high for bound in highs), default=math.inf)
    if kind != "real" and not lows and high > 0:
        domain.insert(0, Comparison(">", (subject, number(0))))
        lows = [Span(0, 0, True)]
    low = max((bound.low for bound in lows), default=-math.inf)
    stated = Span.around(low, high, any(bound.positive for bound in lows))
    if kind == "integer":
        domain.insert(0, IsInteger((subject,)))
        stated = replace(stated, low=1) if stated.positive else stated
    return domain, stated


def _bounds(subject: Expr, domain: list[Condition], *, lower: bool) -> Iterator[Span]:
    """The numbers that bound the bare symbol on one side; `positive` if that makes it so."""
    for condition in domain:
        if isinstance(condition, Comparison):
            sides = (condition.larger, condition.smaller)[:: 1 if lower else -1]
            for bare, bound in (sides, sides[::-1]) if condition.operator == "==" else (sides,):
                if bare == subject and not names(bound):
                    found = span(*pinned(bound, {})) if bound.is_scalar else Span()
                    strict = condition.strict and found.low >= 0
                    yield replace(found, positive=True) if strict else found


def _require_one_source(entry: Mapping[str, Any], kind: str) -> None:
    sources = [key for key in ("default", "at_most", "of") if key in entry]
    if sources and (role_of(entry) != "scalar" or "law" in entry):
        raise InputError(f"Only a single number that is not random can have `{sources[0]}`.")
    if sources[1:]:
        raise InputError(f"Give either {sources[0]} or {sources[1]}, not both.")
    if kind == "constant" and sources not in ([], ["default"]):
        raise InputError(f"A constant is chosen, so it cannot have `{sources[0]}`.")
    if "of" not in entry and {"statistic", "first"} & set(entry):
        raise InputError("Say with `of` which spectrum the statistic is taken from.")


def _statistic(entry: Mapping[str, Any], options: Mapping[str, Option]) -> Statistic:
    first = entry.get("first")
    if first is not None and (type(first) is not int or first < 1):
        raise InputError(f"first = {shown(first)} must be a whole number, 1 or more.")
    return Statistic(
        one_of(entry["of"], (name for name, o in options.items() if o.type == "spectrum")),
        one_of(entry.get("statistic"), ("mean", "max", "min")),
        first,
    )

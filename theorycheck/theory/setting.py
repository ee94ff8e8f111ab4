"""A setting: exact values for some or all of a theory's symbols and options."""

import hashlib
import json
import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property
from pathlib import Path
from typing import Any

from theorycheck.errors import InputError, LimitError, located, suggestion
from theorycheck.formula import limits, rigorous
from theorycheck.formula.printing import short_number, to_text
from theorycheck.formula.tree import Comparison, Expr, F, Name, names, number, substitute
from theorycheck.theory import catalog, documents
from theorycheck.theory.loading import in_dependency_order, load_theory
from theorycheck.theory.theory import Clause, Theory
from theorycheck.theory.values import read_option, read_value, summarize
from theorycheck.verdict import Outcome


@dataclass(frozen=True)
class Setting:
    name: str
    theory: Theory = field(repr=False)
    stated: Mapping[str, Expr] = field(default_factory=dict)
    """Symbols' values as typed. One may mention other symbols, as `beta = "2/n"` does."""
    stated_options: Mapping[str, Any] = field(default_factory=dict)
    inferred: frozenset[str] = frozenset()
    """The keys whose values the paper does not give."""

    def with_values(self, changes: Mapping[str, Any]) -> "Setting":
        """This setting with some keys changed. None leaves a key open."""
        stated, options = dict(self.stated), dict(self.stated_options)
        theory = self.theory
        settable = [name for name, symbol in theory.symbols.items() if not symbol.statistic]
        for key, value in changes.items():
            if key not in settable and key not in theory.options:
                raise _unknown_key(key, value, [*settable, *theory.options], theory)
            with located(key):
                if value is None:
                    (options if key in theory.options else stated).pop(key, None)
                elif key in theory.options:
                    options[key] = read_option(value, theory.options[key])
                else:
                    stated[key] = read_value(value, theory.spellings)
        return replace(
            self, stated=stated, stated_options=options, inferred=self.inferred - set(changes)
        )

    @cached_property
    def options(self) -> Mapping[str, Any]:
        return {name: o.default for name, o in self.theory.options.items()} | {
            **self.stated_options
        }

    @cached_property
    def values(self) -> Mapping[str, Expr]:
        """Stated, default and derived values. Only open symbols remain in them."""
        known: dict[str, Expr] = {}
        for name, symbol in self.theory.symbols.items():
            if symbol.statistic:
                spectrum = self.options[symbol.statistic.option]
                known[name] = number(summarize(spectrum, symbol.statistic))
            elif symbol.default:
                known[name] = symbol.default
        known |= self._sizes()
        known |= {name: self.theory.expand(expr) for name, expr in self.stated.items()}
        resolved: dict[str, Expr] = {}
        for name, expr in in_dependency_order(known).items():
            resolved[name] = substitute(expr, resolved)
            limits.require_size(resolved[name])
        return {name: resolved[name] for name in self.theory.symbols if name in resolved}

    def _sizes(self) -> dict[str, Expr]:
        return {
            option.size: number(sum(count for _, count in self.options[name]))
            for name, option in self.theory.options.items()
            if option.size and self.options[name]
        }

    @property
    def open(self) -> tuple[str, ...]:
        """The symbols with no value, other than those known through `at_most`."""
        symbols = self.theory.symbols.values()
        return tuple(s.name for s in symbols if s.name not in self.values and not s.at_most)

    def resolve(self, formula: F) -> F:
        """The formula with definitions and values written in."""
        return substitute(self.theory.expand(formula), self.values)

    def validated(self) -> "Setting":
        """This setting, unless its values break a domain or a constraint of the theory."""
        for name, expr in self.values.items():
            if not names(expr):
                with located(name):
                    rigorous.sign(expr)
        sizes = [
            Clause(
                "size", Comparison("==", (Name(name), size)), "The blocks' counts must sum to it"
            )
            for name, size in self._sizes().items()
        ]
        for clause in (*self.theory.domain, *sizes, *self.theory.constraints):
            condition = self.resolve(clause.condition)
            with located(clause.id):
                broken = not names(condition) and rigorous.decide(condition) is Outcome.FAILS
            if broken:
                raise self._breach(clause)
        return self

    def _breach(self, clause: Clause) -> InputError:
        used = names(self.theory.expand(clause.condition))
        given = ", ".join(f"{name} = {to_text(self.values[name])[:60]}" for name in used)
        need = clause.text
        if not isinstance(clause.condition, Comparison):
            (value,) = clause.condition.parts
            size = rigorous.approximate(self.resolve(value))
            need = f"a whole number for {to_text(value)}, which is {short_number(size, 12)}"
        return InputError(
            f"{given}: the theory needs {need}. {clause.about}".strip().rstrip(".") + "."
        )

    def require(self, needed: Iterable[str]) -> None:
        if missing := [name for name in needed if name in self.open]:
            raise InputError(
                f"No value for {', '.join(missing)}. Give each with --set NAME=VALUE, "
                "or let `theorycheck solve` choose them."
            )

    def numbers(self) -> dict[str, Any]:
        """Plain values for a model: an int for each integer, a float for each other number."""
        self.require(name for name in self.open if name not in self.theory.constants)
        plain: dict[str, Any] = {}
        for name, expr in self.values.items():
            self.require(names(expr))
            if self.theory.symbols[name].type == "integer":
                plain[name] = round(rigorous.exact(expr) or rigorous.approximate(expr))
                continue
            plain[name] = float(precise := rigorous.approximate(expr))
            if not math.isfinite(plain[name]) or (plain[name] == 0) != (precise == 0):
                raise LimitError(f"{name} = {to_text(expr)[:60]} is past a simulation's range.")
        for name, value in self.options.items():
            with located(name):
                plain[name] = _plain(value)
        return plain

    def to_json(self) -> dict[str, Any]:
        """The stated keys, exactly. `load_setting(mapping)` reads them back."""
        symbols = {
            name: _exact(self.stated[name]) for name in self.theory.symbols if name in self.stated
        }
        return symbols | {name: _exact(value) for name, value in self.stated_options.items()}

    def to_toml(self) -> str:
        entries = {"schema": documents.SCHEMA, "theory": self.theory.reference, **self.to_json()}
        return "".join(f"{k} = {json.dumps(v, ensure_ascii=False)}\n" for k, v in entries.items())

    @property
    def digest(self) -> str:
        return hashlib.sha256(json.dumps(self.to_json(), sort_keys=True).encode()).hexdigest()


def _unknown_key(key: str, value: Any, known: list[str], theory: Theory) -> InputError:
    if key in theory.spellings:
        return InputError(f"{key} = {value}: the theory derives '{key}', so it cannot be set.")
    return InputError(f"{key} = {value}: unknown key. {suggestion(str(key), known)}")


def _plain(value: Any) -> Any:
    if isinstance(value, tuple):
        return tuple(map(_plain, value))
    if isinstance(value, Fraction) and value and not 1e-300 < value < 1e300:
        raise LimitError("The value is past a simulation's range.")
    return float(value) if isinstance(value, Fraction) else value


def _exact(value: Any) -> Any:
    """A JSON number if its shortest decimal is the value exactly, and otherwise a formula."""
    if isinstance(value, tuple):
        return [_exact(item) for item in value]
    if isinstance(value, str):
        return value
    expr = value if isinstance(value, Expr) else number(value)
    exact = None if names(expr) else rigorous.exact(expr)
    if exact is not None and exact.denominator == 1 and abs(exact) < 2**53:
        return int(exact)
    if exact and 1e-300 < abs(exact) < 1e300 and Fraction(repr(float(exact))) == exact:
        return float(exact)
    return to_text(expr)


SettingSource = Setting | str | Path | Mapping[str, Any] | None


def load_setting(
    source: SettingSource = None,
    *,
    theory: Theory | str | Path | None = None,
    overrides: Mapping[str, Any] | None = None,
) -> Setting:
    """Load a setting from a shipped name, a path or a mapping; `overrides` win over it."""
    if isinstance(source, Setting):
        if theory is not None and load_theory(theory).digest != source.theory.digest:
            source = _from_table(source.name, source.to_json(), load_theory(theory), None)
        setting = source
    elif isinstance(source, str | Path):
        path = catalog.locate("setting", source)
        chosen = None if theory is None else load_theory(theory)
        with located(str(source)):
            setting = _from_table(path.stem, documents.read_document(path), chosen, path.parent)
    else:
        setting = _from_table("custom", source or {}, theory, None)
    return setting.with_values(overrides or {}).validated()


def _from_table(
    name: str, entries: Mapping[str, Any], theory: Theory | str | Path | None, beside: Path | None
) -> Setting:
    values = dict(entries)
    named = documents.text(values.pop("theory", catalog.DEFAULT_THEORY))
    inferred = frozenset(documents.texts(values.pop("inferred", [])))
    values.pop("about", None)
    chosen = load_theory(named, beside=beside) if theory is None else load_theory(theory)
    return replace(Setting(name, chosen).with_values(values), inferred=inferred)

"""A setting: exact values for some or all of a theory's symbols and options."""

import hashlib
import json
import math
import re
from collections.abc import Container, Iterable, Iterator, Mapping
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING, Any

from theorycheck.core.arrays import Indices, value_blocks
from theorycheck.core.display import Block, Displayable, Heading, Math, Table
from theorycheck.core.errors import InputError, LimitError, located, shown, suggestion
from theorycheck.core.numbers import short_number
from theorycheck.core.verdict import Outcome
from theorycheck.formula import limits, rigorous
from theorycheck.formula.printing import to_text
from theorycheck.formula.symbols import SPACE
from theorycheck.formula.tree import Comparison, Expr, F, Formula, Name, names, number, substitute
from theorycheck.formula.whole.interpolation import Triple
from theorycheck.theory import documents
from theorycheck.theory.arrays import Nested, read_array
from theorycheck.theory.loading import in_dependency_order
from theorycheck.theory.sizes import shown_sizes
from theorycheck.theory.theory import Clause, Theory
from theorycheck.theory.values import read_option, read_value, summarize

if TYPE_CHECKING:
    from theorycheck.theory.valuation import Valuation

_LIST = re.compile(r"\s*\[[^(),]*,[^()]*\]\s*")


@dataclass(frozen=True)
class Setting(Displayable):
    name: str
    theory: Theory = field(repr=False)
    stated: Mapping[str, Expr] = field(default_factory=dict)
    """Symbols' values as typed. One may mention other symbols, as `beta = "2/n"` does."""
    stated_options: Mapping[str, Any] = field(default_factory=dict)
    inferred: frozenset[str] = frozenset()
    """The keys whose values the paper does not give."""
    about: str = field(default="", compare=False)
    """What its file says that it is. Any change drops this, since it may no longer be true."""
    arrays: Mapping[str, Nested] = field(default_factory=dict)
    """The values of vectors, matrices and families."""

    def with_values(self, changes: Mapping[str, Any]) -> "Setting":
        """This setting with some keys changed. None leaves a key open."""
        return self.with_entries(changes, {})

    def with_entries(self, changes: Mapping[str, Any], lines: Mapping[str, int]) -> "Setting":
        """`with_values`, for keys that stand on these lines of a file."""
        stated, options, arrays = dict(self.stated), dict(self.stated_options), dict(self.arrays)
        theory = self.theory
        keys: dict[str, str] = {}
        for typed, value in changes.items():
            with located(f"line {lines[typed]}") if typed in lines else nullcontext():
                key = settable(theory, str(typed), value)
                if keys.setdefault(key, typed) != typed:
                    raise InputError(f"'{keys[key]}' and '{typed}' both set {key}. Keep one.")
                with located(typed):
                    if value is None:
                        for kept in (stated, options, arrays):
                            kept.pop(key, None)
                    elif key in theory.options:
                        options[key] = read_option(value, theory.options[key])
                    elif not theory.symbols[key].is_scalar:
                        arrays[key] = read_array(value, theory.symbols[key])
                    else:
                        stated[key] = _read_number(value, theory)
        inferred = self.inferred - set(keys)
        about = "" if changes else self.about
        return replace(
            self,
            stated=stated,
            stated_options=options,
            inferred=inferred,
            about=about,
            arrays=arrays,
        )

    @cached_property
    def options(self) -> Mapping[str, Any]:
        return {name: o.default for name, o in self.theory.options.items()} | {
            **self.stated_options
        }

    @cached_property
    def values(self) -> Mapping[str, Expr]:
        """Stated, default and derived values. Only open symbols remain in them."""
        known, defaults = self._sizes(), {}
        for name, symbol in self.theory.symbols.items():
            if symbol.statistic:
                spectrum = self.options[symbol.statistic.option]
                known.setdefault(name, number(summarize(spectrum, symbol.statistic)))
            elif symbol.default:
                defaults[name] = symbol.default
        written = limits.Budget()
        for name, expr in self.stated.items():
            known[name] = substitute(expr, self.theory.written_out)
            written.spend(known[name])
        for assumed in ({}, defaults) if self.arrays else ():  # what they show wins over a default
            known |= shown_sizes(self.theory, self.arrays, self._resolved(assumed | known))
        return self._resolved(defaults | known)

    def _resolved(self, known: Mapping[str, Expr]) -> dict[str, Expr]:
        filled = limits.Budget()
        resolved: dict[str, Expr] = {}
        for name, expr in in_dependency_order(known).items():
            resolved[name] = substitute(expr, resolved)
            filled.spend(resolved[name])
        return {name: resolved[name] for name in self.theory.symbols if name in resolved}

    def _sizes(self) -> dict[str, Expr]:
        return {
            option.size: number(sum(count for _, count in self.options[name]))
            for name, option in self.theory.options.items()
            if option.size and self.options[name]
        }

    @cached_property
    def open(self) -> tuple[str, ...]:
        """The symbols with no value, other than those known through `at_most`."""
        symbols = self.theory.symbols.values()
        known = {*self.values, *self.arrays}
        return tuple(s.name for s in symbols if not (s.name in known or s.at_most or s.law))

    @cached_property
    def valuation(self) -> "Valuation":
        """Its values, for formulas past scalar arithmetic."""
        from theorycheck.theory.valuation import Valuation

        return Valuation(self.theory.signature, self.values, self.arrays)

    @cached_property
    def scalar_part(self) -> "Setting":
        """The same numbers, for the theory's `scalar_part`. `restored` is the way back."""
        if self.theory.is_scalar:
            return self
        sizes = shown_sizes(self.theory, self.arrays, self.stated)
        return replace(
            self, theory=self.theory.scalar_part, stated={**self.stated, **sizes}, arrays={}
        )

    def restored(self, scalars: "Setting") -> "Setting":
        """Those numbers with this setting's theory and arrays, unless they then break a domain."""
        if self.theory.is_scalar:
            return scalars
        return replace(scalars, theory=self.theory, arrays=self.arrays).validated()

    def resolve(self, formula: F) -> F:
        """The formula with definitions and values written in."""
        resolved = substitute(self.theory.expand(formula), self.values)
        limits.require_size(resolved)
        return resolved

    def validated(self) -> "Setting":
        """This setting, unless its values break a domain or a constraint of the theory."""
        return self._validated

    @cached_property
    def _validated(self) -> "Setting":
        budget = limits.Budget()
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
        beyond = []
        for clause in (*self.theory.domain, *sizes, *self.theory.constraints):
            if not self.theory.signature.is_scalar(clause.condition):
                beyond.append(clause)
                continue
            with located(clause.id):
                budget.spend(condition := self.resolve(clause.condition))
                outcome = Outcome.HOLDS if names(condition) else rigorous.decide(condition)
                if outcome is Outcome.UNDECIDED:
                    raise InputError(
                        f"{clause.text[:80]} is too close to call. Simplify the values."
                    )
            if outcome is Outcome.FAILS:
                raise self._breach(clause)
        if self.arrays:
            self.valuation.require_fit()
        for clause in beyond:
            self.valuation.require(clause)
        return self

    def _breach(self, clause: Clause) -> InputError:
        used = names(self.theory.expand(clause.condition))
        given = ", ".join(f"{name} = {to_text(self.values[name])[:60]}" for name in used[:20])
        need = clause.text
        if not isinstance(clause.condition, Comparison):
            (value,) = clause.condition.parts
            size = rigorous.approximate(self.resolve(value))
            need = f"a whole number for {to_text(value)}, which is {short_number(size, 12)}"
        return InputError(
            f"{given}: the theory needs {need}. {clause.about}".strip().rstrip(".") + "."
        )

    def require(self, needed: Iterable[str]) -> None:
        unset = set(self.open)
        if missing := [name for name in needed if name in unset]:
            hint = ", or let `theorycheck solve` choose them" * self.theory.is_scalar
            if arrays := [name for name in missing if not self.theory.symbols[name].is_scalar]:
                hint = f", and {arrays[0]} as a list"
            raise InputError(
                f"No value for {', '.join(missing)}. Give each with --set NAME=VALUE{hint}."
            )

    def require_for(self, *formulas: Formula, but: Container[str] = ()) -> None:
        """Refuse to go on unless all that these formulas depend on has a value."""
        unset = [name for name in self.valuation.unset(*formulas) if name not in but]
        self.require(unset)
        if SPACE.name in unset:
            raise InputError("No value shows the vectors' dimension. Declare them with a `size`.")
        for name in unset:
            raise InputError(f"No value for {name}, of which the theory gives only a bound.")

    def value_of(self, expr: Expr) -> float:
        """A formula in the symbols, which must all have values."""
        if self.theory.signature.is_scalar(expr):
            return float(rigorous.approximate(self.resolve(expr)))
        self.require_for(expr)
        return self.valuation.value_of(expr)

    def numbers(self, *, without: Container[str] = ()) -> dict[str, Any]:
        """Plain values for a model: an int for each integer, a float for each other number, and
        a NumPy array for each vector, matrix or family. It can do `without` some symbols."""
        constants = self.theory.constants
        self.require(name for name in self.open if name not in constants and name not in without)
        plain: dict[str, Any] = {}
        for name, expr in self.values.items():
            self.require(names(expr))
            if self.theory.symbols[name].type == "integer":
                plain[name] = round(rigorous.exact(expr) or rigorous.approximate(expr))
                continue
            plain[name] = float(precise := rigorous.approximate(expr))
            if not math.isfinite(plain[name]) or (plain[name] == 0) != (precise == 0):
                raise LimitError(f"{name} = {to_text(expr)[:60]} is past a simulation's range.")
        for name in self.arrays:
            with located(name):
                plain[name] = self.valuation.floats(name)
        for name, value in self.options.items():
            with located(name):
                plain[name] = _plain(value)
        return plain

    @property
    def indices(self) -> Indices:
        """For each family that it gives, the first value of each index, or 1 if that is open."""

        def first(low: Expr) -> int:
            with suppress(InputError):
                return 1 if names(self.resolve(low)) else round(self.value_of(low))
            return 1

        families = (s for s in self.theory.symbols.values() if s.loops and s.name in self.arrays)
        return {s.name: {loop.index: first(loop.low) for loop in s.loops} for s in families}

    def value_blocks(self) -> Iterator[Block]:
        """The values of its symbols alone, as a counterexample is shown."""
        given = {k: value for k, value in self.to_json().items() if k in self.theory.symbols}
        return value_blocks(given, self.indices, self.theory.spellings)

    def blocks(self) -> Iterator[Block]:
        yield Heading(f"{self.name}, a setting of {self.theory.name}")
        spellings, given = self.theory.spellings, self.to_json()
        rows = [
            (
                Math(name, spellings[name]) if name in spellings else name,
                str(value),
                "inferred" * (name in self.inferred),
            )
            for name, value in given.items()
            if name not in self.arrays
        ]
        yield Table(("name", "value", ""), rows)
        yield from value_blocks({k: given[k] for k in self.arrays}, self.indices, spellings)
        if self.open:
            yield f"Left open: {', '.join(self.open)}."

    def to_json(self) -> dict[str, Any]:
        """The stated keys, exactly. `load_setting(mapping)` reads them back."""
        given = {**self.stated, **self.arrays}
        symbols = {name: _exact(given[name]) for name in self.theory.symbols if name in given}
        return symbols | {name: _exact(value) for name, value in self.stated_options.items()}

    def to_toml(self) -> str:
        entries = {"schema": documents.SCHEMA, "theory": self.theory.reference, **self.to_json()}
        return "".join(f"{key} = {_toml(value)}\n" for key, value in entries.items())

    @property
    def digest(self) -> str:
        return hashlib.sha256(json.dumps(self.to_json(), sort_keys=True).encode()).hexdigest()


def settable(theory: Theory, typed: str, value: Any = None) -> str:
    """The name of the symbol or option that a key sets."""
    key = theory.key(typed)
    if key in theory.options or (key in theory.symbols and not theory.symbols[key].statistic):
        return key
    entry = shown(typed) + ("" if value is None else f" = {shown(value)}")
    if key in theory.spellings:
        raise InputError(f"{entry}: the theory derives '{key}', so it cannot be set.")
    if (whole := typed.partition("[")[0]) in theory.symbols:
        raise InputError(f"{entry}: one entry cannot be set alone. Give all of {whole}.")
    known = [*(name for name, s in theory.symbols.items() if not s.statistic), *theory.options]
    raise InputError(f"{entry}: unknown key. {suggestion(shown(typed), known)}")


def _read_number(value: Any, theory: Theory) -> Expr:
    if isinstance(value, list | tuple) or (isinstance(value, str) and _LIST.fullmatch(value)):
        raise InputError(
            f"Expected one number, not the list {shown(value)}. To take a list, a symbol needs "
            'an `index`, or the type "vector" or "matrix".'
        )
    expr = read_value(
        value, theory.spellings, norms=theory.norms, roles=theory.roles, resolve=theory.resolved
    )
    if not theory.signature.is_scalar(expr):
        raise InputError(
            f"{to_text(expr)[:60]} is past scalar arithmetic, which is all that a setting's value "
            "can use. Make it one of the theory's [definitions]."
        )
    return expr


def _plain(value: Any) -> Any:
    if isinstance(value, tuple):
        return tuple(map(_plain, value))
    if isinstance(value, Fraction) and value and not 1e-300 < value < 1e300:
        raise LimitError("The value is past a simulation's range.")
    return float(value) if isinstance(value, Fraction) else value


def _toml(value: Any) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{key} = {_toml(item)}" for key, item in value.items()) + " }"
    if isinstance(value, list) and value and isinstance(value[0], dict):
        return "[\n" + "".join(f"  {_toml(item)},\n" for item in value) + "]"
    return json.dumps(value, ensure_ascii=False)


def _exact(value: Any) -> Any:
    """A JSON number if its shortest decimal is the value exactly, and otherwise a formula."""
    if isinstance(value, Triple):
        return {key: _exact(item) for key, item in value._asdict().items()}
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

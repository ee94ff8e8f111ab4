"""What the grammar has recognised, to a tree whose nodes remember where they were written."""

import re
from collections.abc import Callable, Container, Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import pairwise
from typing import Any, Literal, cast

import lark

from theorycheck.core.errors import FormulaError, InputError, LimitError, suggestion
from theorycheck.formula import limits
from theorycheck.formula.operations import OPERATIONS
from theorycheck.formula.operators import OPERATORS, Function, Reducer
from theorycheck.formula.tree import (
    Applied,
    Call,
    Chance,
    Choice,
    Comparison,
    Compound,
    Condition,
    Draft,
    Expr,
    F,
    Formula,
    Gradient,
    IsInteger,
    Loop,
    Member,
    Name,
    Number,
    Operation,
    Operator,
    Over,
    Power,
    Product,
    Quantified,
    Reduction,
    Sign,
    Sum,
    fault,
    negated,
    placed,
)

Vocabulary = Mapping[str, str]
"""The names that a formula may use, each with its LaTeX spelling."""
Role = Literal["scalar", "value", "vector", "matrix", "family", "function"]
Roles = Mapping[str, Role]
"""What each name is, as far as its declaration shows. A `value` may have any shape."""

NOT_A_CONDITION = "Expected a comparison: <, <=, >, >= or ==."
OVER_INDICES = ("sum", "prod", "mean", "max", "min", "all", "any")
_SPECIAL = {"prob": 1, "expect": 1, "psd": 1, "grad": None}


@dataclass(frozen=True)
class Language:
    """All that one formula may use. Without `roles` that is scalar arithmetic."""

    vocabulary: Vocabulary
    reductions: bool = False
    roles: Roles | None = None
    arbitrary: Container[str] = ()
    """The names for all of whose values it is asserted anyway, so that ∀ adds nothing."""

    @cached_property
    def functions(self) -> Mapping[str, int | None]:
        """The scalar operators, each with its number of arguments, or None for any number."""
        entries = OPERATORS.items()
        return {
            n: entry.arity for n, entry in entries if self.reductions or isinstance(entry, Function)
        }

    @cached_property
    def built_in(self) -> Mapping[str, int | None]:
        """Those, and the further functions whose names the theory has not taken for itself."""
        further = {name: entry.arity for name, entry in OPERATIONS.items()} | _SPECIAL
        free = {n: k for n, k in further.items() if n not in self.vocabulary and n.isidentifier()}
        return {**self.functions, **({} if self.roles is None else free)}

    @cached_property
    def has_arrays(self) -> bool:
        """Whether any name can stand for more than one number."""
        return not {*(self.roles or {}).values()} <= {"scalar", "value"}


def value_of(formula: Formula) -> Expr:
    if isinstance(formula, IsInteger):
        raise fault(formula, "integer(x) is a condition, and stands alone.")
    if not isinstance(formula, Expr):
        raise fault(formula, "Expected a value, not a comparison.")
    return formula


def _values(parts: list[Any]) -> tuple[Expr, ...]:
    return tuple(map(value_of, parts))


def _condition(formula: Formula) -> Condition:
    if isinstance(formula, Expr):
        raise fault(formula, NOT_A_CONDITION)
    return formula


def _signs(tokens: list[lark.Token | None]) -> tuple[Sign, ...]:
    return tuple(-1 if token in ("-", "/") else 1 for token in tokens)


class Builder(lark.visitors.Transformer_NonRecursive[lark.Token, Any]):
    """Each method is named after a rule of the grammar. `indices` are the names that loops bind."""

    def __init__(
        self,
        text: str,
        language: Language,
        indices: Container[str],
        place: Callable[[int], tuple[str, int]],
    ) -> None:
        super().__init__(visit_tokens=False)
        self.text, self.language, self.indices, self.place = text, language, indices, place

    def _error(self, problem: str, position: int | None) -> FormulaError:
        return FormulaError(problem, *self.place(position or 0))

    def _at(self, token: lark.Token, node: F) -> F:
        return placed(node, self.place(token.start_pos or 0))

    def choice(self, items: list[Any]) -> Expr:
        then, word, condition, otherwise = items
        if not (isinstance(then, Expr) and isinstance(otherwise, Expr)):
            raise self._error("Put brackets around `a if c else b`.", word.start_pos)
        return self._at(word, Choice("if", (then, _condition(condition), otherwise)))

    def either(self, items: list[Any]) -> Condition:
        return self._at(items[1], Compound(str(items[1]), tuple(map(_condition, items[::2]))))

    both = either

    def denied(self, items: list[Any]) -> Condition:
        return self._at(items[0], Compound("not", (_condition(items[1]),)))

    def chain(self, items: list[Any]) -> Condition:
        links = list(map(self._link, items[1::2], pairwise(_values(items[::2]))))
        return self._at(items[1], Compound("and", tuple(links))) if links[1:] else links[0]

    def _link(self, relation: lark.Token, sides: tuple[Expr, Expr]) -> Condition:
        operator = cast(Operator, relation.replace("!=", "=="))
        link = self._at(relation, Comparison(operator, sides))
        return self._at(relation, Compound("not", (link,))) if relation == "!=" else link

    def sum(self, items: list[Any]) -> Any:
        if items[0] is None and len(items) == 2:
            return items[1]
        if (signs := _signs(items[::2])) == (1,):
            return value_of(items[1])
        return self._at(items[0] or items[2], Sum(signs, _values(items[1::2])))

    def product(self, items: list[Any]) -> Any:
        if len(items) == 1:
            return items[0]
        run = [value_of(items[0])]
        for operator, factor in zip(items[1::2], _values(items[2::2]), strict=True):
            if operator == "@":
                run = [self._at(operator, Operation("@", (self._multiplied(run), factor)))]
            else:
                run += [operator, factor]
        return self._multiplied(run)

    def _multiplied(self, run: list[Any]) -> Expr:
        if len(run) == 1:
            return cast(Expr, run[0])
        return self._at(run[1], Product((1, *_signs(run[1::2])), tuple(run[::2])))

    def unary(self, items: list[Any]) -> Expr:
        value = value_of(items[1])
        return self._at(items[0], negated(value)) if items[0] == "-" else value

    def raised(self, items: list[Any]) -> Expr:
        return self._at(items[1], Power((value_of(items[0]), value_of(items[2]))))

    def number(self, items: list[lark.Token]) -> Expr:
        text = str(items[0])
        digits, _, exponent = text.lower().partition("e")
        limits.require_digits(len(digits))
        if len(exponent) > 6 or abs(int(exponent or 0)) > limits.EXPONENT:
            raise LimitError(f"{text[:30]} lies past the limit of 1e±{limits.EXPONENT}.")
        start = items[0].start_pos or 0
        if re.match(r"[0-9],0[0-9]", self.text[max(start - 2, 0) : start + 2]):
            raise self._error("Write numbers without commas: 1000, or 0.05.", start - 1)
        return self._at(items[0], Number(Fraction(text), text))

    def name(self, items: list[lark.Token]) -> Expr:
        (name,), vocabulary = items, self.language.vocabulary
        if name in vocabulary or name in self.indices:
            return self._at(name, Name(str(name)))
        if name.startswith("\\"):
            return cast(Expr, self._at(name, self._translated(name[1:], [])))
        if self.language.built_in.get(name) == 0:
            return self._at(name, Operation(str(name), ()))
        problem = f"Unknown name '{name[:60]}'. {suggestion(name, vocabulary)}"
        raise self._error(problem, name.start_pos)

    def _translated(self, name: str, arguments: list[Any]) -> Any:
        """What only a translation can write: a built-in that no name can hide, or a draft."""
        if name in _SPECIAL:
            return self._built_in(name, arguments)
        return (Operation if name in OPERATIONS else Draft)(name, _values(arguments))

    def member(self, items: list[Any]) -> Expr:
        return placed(Member("[]", _values(items)), items[0].place)

    def loop(self, items: list[Any]) -> Expr:
        index, low, high, *filters = items
        parts = (value_of(low), value_of(high), *map(_condition, filters[1::2]))
        return self._at(index, Loop(str(index), parts))

    def over(self, items: list[Any]) -> Formula:
        name, term, *loops = items
        limits.require_depth(len(loops))
        if name not in OVER_INDICES:
            problem = f"'{name[:60]}' does not run over indices. {suggestion(name, OVER_INDICES)}"
            raise self._error(problem, name.start_pos)
        if name in ("all", "any"):
            return self._at(name, Quantified(str(name), (_condition(term), *loops)))
        return self._at(name, Over(str(name), (value_of(term), *loops)))

    def call(self, items: list[Any]) -> Formula:
        name, *arguments = items
        known, roles = {**self.language.built_in, "integer": 1}, self.language.roles or {}
        if roles.get(name) == "function":
            return self._at(name, Applied(str(name), _values(arguments)))
        if name.startswith("\\"):
            return cast(Formula, self._at(name, self._translated(name[1:], arguments)))
        if name not in known:
            raise self._unknown(name)
        if (count := known[name]) not in (None, len(arguments)):
            problem = f"{name} takes {count} argument{'s' * (count != 1)}, not {len(arguments)}."
            raise self._error(problem, name.start_pos)
        return self._at(name, self._built_in(str(name), arguments))

    def _unknown(self, name: lark.Token) -> FormulaError:
        if name in self.language.vocabulary:
            family = (self.language.roles or {}).get(name) == "family"
            hint = f"Write {name}[…] for a member." if family else "Write * for a product."
            return self._error(f"'{name}' is not a function. {hint}", name.end_pos)
        hint = suggestion(name, self.language.built_in)
        if name in OVER_INDICES and self.language.roles is not None:
            hint = f"Write {name}(… for i in 1..n)."
        return self._error(f"Unknown function '{name[:60]}'. {hint}", name.start_pos)

    def _built_in(self, name: str, arguments: list[Any]) -> Formula:
        if name == "prob":
            return Chance(name, (_condition(arguments[0]),))
        parts = _values(arguments)
        match name, parts[0]:
            case "integer", value:
                return IsInteger((value,))
            case "psd", _:
                return Compound(name, parts)
            case "expect", _:
                return Chance(name, parts)
            case "grad", Name(function) if (
                parts[1:] and (self.language.roles or {}).get(function) == "function"
            ):
                return Gradient(function, parts[1:])
            case "grad", other:
                raise fault(other, "Write grad(f, x), where f is a declared or defined function.")
        if name in OPERATIONS:
            return Operation(name, parts)
        if not isinstance(entry := OPERATORS[name], Reducer):
            return Call(name, parts)
        if entry.over_scope and not isinstance(parts[0], Name):
            raise InputError(f"The first argument of {name} must be a name from [scopes].")
        return Reduction(name, parts[-1:], cast(Name, parts[0]).name if entry.over_scope else "")

"""Text to formulas, by a grammar of our own: nothing is evaluated, and no name is special."""

import re
import warnings
from collections.abc import Callable, Container, Iterator, Sequence
from functools import cache
from typing import Any

import lark

from theorycheck.core.errors import FormulaError, LimitError, ReadingWarning
from theorycheck.formula import limits
from theorycheck.formula.building import (
    NOT_A_CONDITION,
    Builder,
    Language,
    Roles,
    Vocabulary,
    value_of,
)
from theorycheck.formula.glyphs import is_plain
from theorycheck.formula.operators import not_scalar
from theorycheck.formula.printing import to_text
from theorycheck.formula.tree import Comparison, Compound, Condition, Construct, Expr, Formula, walk

__all__ = [
    "Resolve",
    "Roles",
    "Vocabulary",
    "is_typeset",
    "parse_conditions",
    "parse_expression",
    "parse_key",
]
Resolve = Callable[[Any], Any]
"""From a formula to the same without drafts."""

_GRAMMAR = r"""
    ?test: either | either IF either _ELSE test -> choice
    ?either: both (OR both)*
    ?both: denial (AND denial)*
    ?denial: chain | NOT denial -> denied
    ?chain: sum (RELATION sum)*
    sum: [SIGN] product (SIGN factors)*
    product: power (TIMES signed)*
    factors: signed (TIMES signed)* -> product
    ?signed: power | SIGN signed -> unary
    ?power: atom | atom RAISE signed -> raised
    ?atom: NUMBER -> number | NAME -> name | "(" test ")" | _OPEN test "]"
        | NAME "(" test ("," test)* ")" -> call
        | NAME "(" test loop+ ")" -> over
        | atom _OPEN test ("," test)* "]" -> member
    loop: _FOR NAME _IN sum _TO sum (IF either)*

    RELATION: "<=" | ">=" | "==" | "!=" | "<~" | ">~" | "<" | ">"
    SIGN: "+" | "-"
    RAISE.2: "**" | "^"
    TIMES: "*" | "/" | "@"
    _OPEN: "["
    _TO.2: ".."
    NUMBER: /([0-9]+(\.(?!\.))?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?/
    NAME: /\\?[A-Za-z_][A-Za-z0-9_]*/
    %declare IF _ELSE OR AND NOT _FOR _IN
    %ignore /[ \t\r\n]+/
"""
_KEYWORDS = {
    "if": "IF", "else": "_ELSE", "or": "OR", "and": "AND", "not": "NOT", "for": "_FOR", "in": "_IN",
    r"\not": "NOT",
}  # fmt: skip
_HINTS = {
    "=": " Write == for an equality.",
    "%": " Write 10% as 0.1.",
    "!": " Write factorial(n) for n!.",
}
_SCRIPTED_BRACKET = re.compile(r"\)(_|\^T\b\s*(?!(if|or|and|for|else)\b)[\w(])")
_BEYOND_SCALARS = re.compile(r"\.\.|@|!=|\b(if|or|and|not|for)\b")


def parse_expression(
    text: str,
    vocabulary: Vocabulary,
    *,
    reductions: bool = False,
    norms: Container[str] = (),
    roles: Roles | None = None,
    resolve: Resolve | None = None,
) -> Expr:
    """Read a formula that has a value, such as `n^2*log(n/delta)`, or its LaTeX or Unicode.

    `norms` are names that cannot be negative, so that ‖x‖ is x itself and not `abs(x)`. Only a
    formula about a run may have `reductions`, such as `sum` over a scope. With `roles` it may go
    past scalar arithmetic, and its types are still to be checked. Typeset notation that depends on
    types is given to `resolve`, and without that is left as drafts.
    """
    formula, doubts = _in_any_notation(text, Language(vocabulary, reductions, roles), norms)
    formula = resolve(formula) if resolve else formula
    _warn(text, [formula], doubts)
    return value_of(formula)


def parse_key(text: str, vocabulary: Vocabulary, *, norms: Container[str] = ()) -> Expr:
    """Read what may or may not spell a name. It is not used as a formula, so nothing warns."""
    return value_of(_in_any_notation(text, Language(vocabulary), norms)[0])


def parse_conditions(
    text: str,
    vocabulary: Vocabulary,
    *,
    reductions: bool = False,
    norms: Container[str] = (),
    roles: Roles | None = None,
    resolve: Resolve | None = None,
    arbitrary: Container[str] = (),
) -> tuple[Condition, ...]:
    """Read a condition, as the parts that must all hold: one for each link of a chain."""
    language = Language(vocabulary, reductions, roles, arbitrary)
    formula, doubts = _in_any_notation(text, language, norms)
    if isinstance(formula, Expr):
        raise FormulaError(NOT_A_CONDITION, text, len(text))
    conditions = tuple(_conjuncts(resolve(formula) if resolve else formula))
    _warn(text, conditions, doubts)
    return conditions


def is_typeset(text: str) -> bool:
    """Whether text may need translating from LaTeX or Unicode."""
    return "[" in text or not is_plain(text)


def _conjuncts(condition: Condition) -> Iterator[Condition]:
    if isinstance(condition, Compound) and condition.function == "and":
        for part in condition.parts:
            yield from _conjuncts(part)
    else:
        yield condition


def _in_any_notation(
    text: str, language: Language, norms: Container[str]
) -> tuple[Formula, Sequence[str]]:
    """The formula, and any doubts that this is what the text means."""
    if len(text) > limits.CHARACTERS:
        raise LimitError(f"The formula is past the limit of {limits.CHARACTERS:,} characters.")
    if _needs_no_translation(text, language):
        return _read(text, language, lambda position: (text, position)), ()
    from theorycheck.formula.typeset.algebra import Algebra
    from theorycheck.formula.typeset.arithmetic import Arithmetic

    reader = Arithmetic if language.roles is None else Algebra
    try:
        translation = reader(text, language, norms).translation()
    except RecursionError:
        raise LimitError("The formula is nested too deeply.") from None
    read = _read(translation.text, language, lambda at: (text, translation.origin(at)))
    return read, translation.doubts


def _needs_no_translation(text: str, language: Language) -> bool:
    """ASCII is plain, unless it has `x_t` or `x^T` for an array, or square brackets that group."""
    if not is_plain(text) or not language.has_arrays:
        beyond = language.roles is not None and _BEYOND_SCALARS.search(text)
        return is_plain(text) and ("[" not in text or bool(beyond))
    roles, words = language.roles or {}, re.findall(r"\w+", text)
    arrays = tuple(name for name, role in roles.items() if role in ("family", "vector", "matrix"))
    heads = (word.rpartition("_")[0] for word in words if word not in language.vocabulary)
    transposed = any(name in arrays for name in re.findall(r"(\w+)\^T\b", text))
    if transposed or _SCRIPTED_BRACKET.search(text) or any(head.endswith(arrays) for head in heads):
        return False
    indexed = any(roles.get(word, "scalar") != "scalar" for word in words)
    return "[" not in text or indexed or bool(_BEYOND_SCALARS.search(text))


def _warn(text: str, reading: Sequence[Formula], doubts: Sequence[str]) -> None:
    if doubts:
        message = (
            f"'{' '.join(text.split())}' is read as {' and '.join(map(to_text, reading))}. "
            f"{' '.join(doubts)} If that is meant, write it as shown. "
            "If not, declare a symbol with that `latex`."
        )
        warnings.warn(message, ReadingWarning, stacklevel=3)


def _read(text: str, language: Language, place: Callable[[int], tuple[str, int]]) -> Formula:
    """`place` says where a position in this plain text lies in what the user typed."""
    limits.require_brackets(text)
    parser: Any = _parser().parse_interactive(text)
    indices, before = set(), ""
    try:
        for token in parser.iter_parse():
            # A declared name wins over a keyword, wherever a name can stand.
            named = token in language.vocabulary and "NAME" in parser.choices()
            if token in _KEYWORDS and not named:
                token.type = _KEYWORDS[token]
            elif before == "_FOR":
                indices.add(str(token))
            before = token.type
        tree = parser.feed_eof()
    except lark.UnexpectedInput as error:
        problem, position = _explain(error, text)
        raise FormulaError(problem, *place(position)) from None
    try:
        formula: Formula = Builder(text, language, indices, place).transform(tree)
    except lark.exceptions.VisitError as error:
        raise error.orig_exc from None
    for condition in [formula] if isinstance(formula, Expr) else _conjuncts(formula):
        for side in condition.parts if isinstance(condition, Comparison) else [condition]:
            limits.require_size(side)
        if language.roles is None and not condition.is_scalar:
            raise not_scalar(
                next(n for n in walk(condition) if isinstance(n, Construct | Compound))
            )
    return formula


@cache
def _parser() -> lark.Lark:
    return lark.Lark(_GRAMMAR, start="test", parser="lalr", lexer="basic")


def _explain(error: lark.UnexpectedInput, text: str) -> tuple[str, int]:
    position = error.pos_in_stream or 0
    if not isinstance(error, lark.UnexpectedToken):
        return f"Unexpected character {text[position]!r}.{_HINTS.get(text[position], '')}", position
    if error.token.type == "$END":
        unclosed = sum(map(text.count, "([")) > sum(map(text.count, ")]"))
        return "A bracket is not closed." if unclosed else "The formula ends too early.", len(text)
    if error.token.type in ("NAME", "NUMBER", "LPAR"):
        return "An operator is missing. Write * for a product.", position
    return f"Unexpected '{error.token}'.", position

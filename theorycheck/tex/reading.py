"""Relations with their types, as formulas of the language and the symbols that those need."""

import keyword
import warnings
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain, count

from theorycheck.core.errors import FormulaError, InputError
from theorycheck.formula.operations import OPERATIONS
from theorycheck.formula.operators import OPERATORS
from theorycheck.formula.parse import parse_conditions
from theorycheck.formula.printing import to_text
from theorycheck.formula.whole.drafts import resolved
from theorycheck.formula.whole.kinds import Kinds
from theorycheck.formula.whole.signature import Signature
from theorycheck.tex.guards import LAST, guards_of
from theorycheck.tex.items import UnreadError, latex_of
from theorycheck.tex.proposing import Relation
from theorycheck.tex.writing import Proposed, Writer, indices_in
from theorycheck.theory.declarations import role_of
from theorycheck.theory.loading import RESERVED

_SUFFIXES = {"vector": "vec", "matrix": "mat", "function": "fn", "integer": "int", "real": "real"}
_WORDS = ("sum", "prod", "mean", "all", "any", "prob", "expect", "grad", "psd", "integer", "seed")
_BUILT_IN = {*OPERATORS, *OPERATIONS, *RESERVED, *_WORDS, *keyword.kwlist, LAST.name} - {"lambda"}


@dataclass
class Reading:
    formulas: list[str] = field(default_factory=list)
    guards: list[str] = field(default_factory=list)
    symbols: dict[str, Proposed] = field(default_factory=dict)
    doubts: list[str] = field(default_factory=list)
    why: str = ""
    """Why there are no formulas."""

    @property
    def has_terms(self) -> bool:
        return any(symbol.why for symbol in self.symbols.values())


def read_all(
    relations: Sequence[Relation], known: Mapping[str, str], taken: Sequence[str] = ()
) -> dict[Relation, Reading]:
    """`known` has the names that symbols were given before, by their keys."""
    for relation in relations:
        for node in indices_in(relation, relation.typing) if relation.typing else ():
            relation.around.add(("whole", latex_of(node.row)), True)
    readings = {relation: Reading(why=relation.why) for relation in relations}
    written: dict[Relation, Writer] = {}
    for relation in relations:
        try:
            written |= {relation: Writer(relation, relation.typing)} if relation.typing else {}
        except UnreadError as error:
            readings[relation].why = str(error)
    named = _named(list(written.values()), known, taken)
    for relation, writer in written.items():
        try:
            readings[relation] = _parsed(writer, named)
        except InputError as error:
            readings[relation].why = problem_in(error)
    return readings


def problem_in(error: InputError) -> str:
    """Without the caret, which would point into our own rewriting of the formula."""
    return error.problem if isinstance(error, FormulaError) else str(error)


def _named(
    writers: Sequence[Writer], known: Mapping[str, str], taken: Sequence[str]
) -> dict[Proposed, str]:
    """Of the symbols with one spelling, the most used has the plain name."""
    stems = {symbol: stem for writer in writers for symbol, stem in writer.stems.items()}
    uses = Counter(symbol for writer in writers for symbol in writer.stems)
    by_key, used = dict(known), {*_BUILT_IN, *known.values(), *taken}
    for symbol, _ in sorted(uses.most_common(), key=lambda pair: bool(pair[0].why)):
        stem, suffix = stems[symbol], "seq" if symbol.indices else _SUFFIXES[symbol.type]
        plain = [] if stem == "term" else [stem, f"{stem}_{suffix}"]
        numbered = (f"{(plain or [stem])[-1]}{k}" for k in count(1 + bool(plain)))
        if symbol.key not in by_key:
            free = (name for name in chain(plain, numbered) if name not in used)
            used.add(by_key.setdefault(symbol.key, next(free)))
    return {symbol: by_key[symbol.key] for symbol in uses}


def _parsed(writer: Writer, named: Mapping[Proposed, str]) -> Reading:
    symbols = {named[symbol]: symbol for symbol in writer.words}
    declared = {name: symbol.symbol(name) for name, symbol in symbols.items()}
    signature = Signature({LAST.name: Proposed("", "integer").symbol(LAST.name), **declared})
    with warnings.catch_warnings(action="ignore"):  # each such bracket has had its own doubt
        conditions = parse_conditions(
            writer.text,
            {named[symbol]: word for symbol, word in writer.words.items()},
            roles={name: role_of(symbol.entry(name)) for name, symbol in symbols.items()},
            resolve=lambda formula: resolved(formula, signature),
        )
    kinds, spans = Kinds(signature), {name: symbol.span for name, symbol in declared.items()}
    guards = []
    for condition in conditions:
        kinds.require(condition)
        guards += guards_of(condition, spans)
    doubts = [*writer.relation.doubts, *writer.doubts]
    doubts += [f"The display also has: {text}" for text in writer.relation.link.beside]
    formulas = list(map(to_text, conditions))
    return Reading(formulas, list(map(to_text, guards)), symbols, list(dict.fromkeys(doubts)))

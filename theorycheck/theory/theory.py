"""A theory: symbols, what they must satisfy to make sense, and the assumptions made of them."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, cast

from theorycheck.core.display import Block, Displayable, Heading, Math, Table
from theorycheck.core.errors import InputError
from theorycheck.formula import limits
from theorycheck.formula.operators import not_scalar
from theorycheck.formula.parse import Roles, is_typeset, parse_key
from theorycheck.formula.printing import to_latex, to_text
from theorycheck.formula.spans import Span
from theorycheck.formula.symbols import Symbol
from theorycheck.formula.tree import Call, Condition, Expr, F, Formula, Name, substitute
from theorycheck.formula.whole.drafts import for_print, resolved
from theorycheck.formula.whole.kinds import Kinds
from theorycheck.formula.whole.signature import Rule, Signature

if TYPE_CHECKING:
    import sympy

OptionType = Literal["integer", "number", "choice", "spectrum"]


@dataclass(frozen=True)
class Option:
    """A key of a setting that the model reads and no formula does."""

    name: str
    type: OptionType
    about: str
    default: Any = None
    choices: tuple[str, ...] = ()
    size: str = ""
    """For a spectrum, the symbol that its counts sum to."""


@dataclass(frozen=True)
class Clause:
    id: str
    condition: Condition
    about: str = ""

    @property
    def text(self) -> str:
        return to_text(self.condition)


@dataclass(frozen=True)
class Theory(Displayable):
    name: str
    symbols: Mapping[str, Symbol]
    definitions: Mapping[str, Expr] = field(repr=False)
    constraints: tuple[Clause, ...] = field(repr=False)
    """A setting that breaks one describes no experiment, and is an input error."""
    assumptions: tuple[Clause, ...] = field(repr=False)
    options: Mapping[str, Option] = field(repr=False)
    spellings: Mapping[str, str] = field(repr=False)
    """The LaTeX for every symbol and definition, and so the vocabulary of its formulas."""
    title: str
    citation: str
    model: str
    """The name of an installed model, or empty."""
    examples: tuple[str, ...]
    """The settings that `verify` runs when given none."""
    reference: str
    """The shipped name or the path that loads it."""
    digest: str
    document: Mapping[str, Any] = field(repr=False)
    """The file's tables. Claims are read from them only when they are needed."""
    roles: Roles = field(default_factory=dict, repr=False)
    families: Mapping[str, tuple[Rule, ...]] = field(default_factory=dict, repr=False)
    functions: Mapping[str, Rule] = field(default_factory=dict, repr=False)
    """Like `families`, these are defined. The declared ones are among the symbols."""
    added: tuple[str, ...] = ()
    """The text of the assumptions that one question has put after the theory's own."""

    @cached_property
    def signature(self) -> Signature:
        return Signature(self.symbols, self.definitions, self.families, self.functions)

    @cached_property
    def kinds(self) -> Kinds:
        return Kinds(self.signature)

    @cached_property
    def is_scalar(self) -> bool:
        """Whether its symbols and all that is asked of them lie within scalar arithmetic."""
        clauses = (*self.domain, *self.constraints, *self.assumptions)
        plain = all(symbol.is_scalar for symbol in self.symbols.values())
        return plain and all(self.signature.is_scalar(clause.condition) for clause in clauses)

    def require_scalar(self, command: str) -> None:
        """Refuse a question that would have to pass over what lies past scalar arithmetic."""
        if self.is_scalar:
            return
        clauses = (*self.assumptions, *self.constraints, *self.domain)
        beyond = [
            *(f"the clause {c.id}" for c in clauses if not self.signature.is_scalar(c.condition)),
            *(f"the symbol {name}" for name, s in self.symbols.items() if not s.is_scalar),
        ]
        raise InputError(
            f"`{command}` takes only a theory of single numbers, and {beyond[0]} of "
            f"'{self.name}' lies past that. `check`, `prove FORMULA`, `simulate`, `sweep`, "
            "`verify` and `falsify` take this theory."
        )

    @cached_property
    def scalar_part(self) -> "Theory":
        """The theory without what lies past scalar arithmetic. What follows from it follows from
        the whole, but a counterexample in it need not be one in the whole."""
        if self.is_scalar:
            return self
        plain = self.signature.is_scalar
        return replace(
            self,
            symbols={
                name: replace(symbol, domain=tuple(filter(plain, symbol.domain)))
                for name, symbol in self.symbols.items()
                if symbol.is_scalar
            },
            definitions={name: self.definitions[name] for name in self.written_out},
            constraints=tuple(c for c in self.constraints if plain(c.condition)),
            assumptions=tuple(c for c in self.assumptions if plain(c.condition)),
            families={},
            functions={},
        )

    @cached_property
    def written_out(self) -> Mapping[str, Expr]:
        """Each scalar definition in terms of symbols alone."""
        result: dict[str, Expr] = {}
        budget = limits.Budget()
        for name, expr in self.definitions.items():
            if self.signature.is_scalar(expr):
                result[name] = substitute(expr, result)
                budget.spend(result[name])
        return result

    def expand(self, formula: F) -> F:
        """The formula with its definitions written out. All scalar reasoning starts here."""
        own, known = self._expanded.get(id(formula), (None, None))
        if own is formula and known:
            return cast(F, known)
        if not self.signature.is_scalar(formula):
            raise not_scalar(formula)
        expanded = substitute(formula, self.written_out)
        limits.require_size(expanded)
        if own is formula:
            self._expanded[id(formula)] = formula, expanded
        return expanded

    @cached_property
    def _expanded(self) -> dict[int, tuple[Formula, Formula | None]]:
        """Its own formulas, which every setting needs written out, by their identities."""
        clauses = (*self.domain, *self.constraints, *self.assumptions)
        bounds = (symbol.at_most for symbol in self.symbols.values() if symbol.at_most)
        return {id(own): (own, None) for own in (*(c.condition for c in clauses), *bounds)}

    def __getstate__(self) -> dict[str, Any]:
        """Without what it has worked out, which is quicker to work out again than to send."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @cached_property
    def typeset(self) -> Mapping[str, str]:
        """Each assumption in LaTeX, by its id."""
        return {clause.id: self.latex(clause.condition) for clause in self.assumptions}

    @cached_property
    def spans(self) -> Mapping[str, Span]:
        return {name: symbol.span for name, symbol in self.symbols.items()}

    @cached_property
    def norms(self) -> frozenset[str]:
        """The symbols for which ‖x‖ is x: those that are neither counts nor ever negative."""
        symbols = self.symbols.values()
        return frozenset(
            s.name for s in symbols if s.span.low >= 0 and s.type != "integer" and s.is_scalar
        )

    def key(self, typed: str) -> str:
        """The name for a key typed as `μ`, `‖μ‖` or `\\mu`. Any other key is returned as it is."""
        if typed in self.spellings or typed in self.options or not is_typeset(typed):
            return typed
        vocabulary = {**dict.fromkeys(self.options, ""), **self.spellings}
        with suppress(InputError):
            match parse_key(typed, vocabulary, norms=self.norms):
                case Name(name):
                    return name
                case Call("abs", (Name(name),)) if self.spans.get(name, Span()).low >= 0:
                    return name if name in self.norms or typed == f"|{name}|" else typed
        return typed

    @cached_property
    def constants(self) -> tuple[str, ...]:
        return tuple(name for name, symbol in self.symbols.items() if symbol.type == "constant")

    @cached_property
    def domain(self) -> tuple[Clause, ...]:
        """Every symbol's domain as clauses, with ids such as `domain.delta`."""
        return tuple(
            Clause(f"domain.{name}", condition)
            for name, symbol in self.symbols.items()
            for condition in symbol.domain
        )

    def clauses_named(self, id: str) -> tuple[Clause, ...]:
        """The assumption `A3.a`, or all the clauses of `A3`."""
        return tuple(c for c in self.assumptions if id in (c.id, c.id.rpartition(".")[0]))

    @cached_property
    def sympy_symbols(self) -> "Mapping[str, sympy.Symbol]":
        import sympy

        def facts(symbol: Symbol) -> dict[str, bool]:
            sign = "positive" if symbol.span.positive else "nonnegative"
            kind = "integer" if symbol.type == "integer" else "real"
            return {kind: True, sign: True} if symbol.span.low >= 0 else {kind: True}

        return {name: sympy.Symbol(name, **facts(s)) for name, s in self.symbols.items()}

    def to_sympy(self, formula: Formula) -> "sympy.Basic":
        from theorycheck.formula.symbolic import to_sympy

        return to_sympy(self.expand(formula), self.sympy_symbols)

    @property
    def expressions(self) -> "Mapping[str, sympy.Basic]":
        """The sympy form of every assumption, by clause id."""
        return {clause.id: self.to_sympy(clause.condition) for clause in self.assumptions}

    def resolved(self, formula: F) -> F:
        """The formula with its typeset notation read by the types of this theory."""
        return resolved(formula, self.signature)

    def latex(self, formula: Formula) -> str:
        return to_latex(for_print(formula, self.signature), self.spellings)

    def blocks(self) -> Iterator[Block]:
        yield Heading(": ".join(filter(None, (self.name, self.title))))
        yield from filter(None, [self.citation])
        symbols = [(Math(s.name, s.latex), s.type, s.about) for s in self.symbols.values()]
        yield Table(("symbol", "type", "about"), symbols)
        clauses = [(c.id, Math(c.text, self.latex(c.condition))) for c in self.assumptions]
        yield Table(("assumption", "formula"), clauses)

    def to_json(self) -> dict[str, Any]:
        return {
            "schema": 1,
            "name": self.name,
            "title": self.title,
            "citation": self.citation,
            "symbols": {name: symbol.type for name, symbol in self.symbols.items()},
            "assumptions": {clause.id: clause.text for clause in self.assumptions},
        }

"""Reading single entries of the claim tables."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import cache, cached_property
from typing import Any, TypeVar

from theorycheck.core.errors import InputError, located, one_of
from theorycheck.core.results import LEMMA
from theorycheck.formula import limits
from theorycheck.formula.operators import not_scalar
from theorycheck.formula.parse import parse_conditions, parse_expression
from theorycheck.formula.printing import to_text
from theorycheck.formula.tree import (
    Comparison,
    Condition,
    Expr,
    F,
    Formula,
    Reduction,
    fault,
    names,
    substitute,
    walk,
)
from theorycheck.formula.whole.drafts import resolved
from theorycheck.formula.whole.kinds import Kinds
from theorycheck.formula.whole.signature import Rule, Signature
from theorycheck.theory import Theory
from theorycheck.theory.claims.claim import (
    PARAMETERS,
    Claim,
    Measurement,
    Part,
    Scope,
    Whole,
    hides_constant,
)
from theorycheck.theory.definitions import Definitions
from theorycheck.theory.documents import table, text, texts
from theorycheck.theory.loading import read_spellings

T = TypeVar("T")

_CLAIM_KEYS = (
    "title", "about", "place", "role", "formula", "over", "when", "informative", "assumes",
    "in_force", "general", "inherits", "uses", "repairs", "repaired", "causes", "tested_on",
    "proof", "proof_steps", "path_independent", "eventually", "final_when", "probability",
    "jointly", "implies", "grow", "rates", "undecidable", "plot", "confirmed", "latex", "doubts",
)  # fmt: skip
_KEYS_OF_SCALAR_CLAIMS = (
    "over", "informative", "tested_on", "proof", "proof_steps", "path_independent", "eventually",
    "final_when", "probability", "jointly", "implies", "grow", "rates",
)  # fmt: skip
_RENAMED = {
    "any_state": "path_independent", "settled": "final_when", "steps": "proof_steps",
    "locates": "is_index", "standing": "always_assumed", "opaque": "as_unknowns",
    "holding": "keep_fixed",
}  # fmt: skip


def with_current_keys(entry: Any, renamed: Mapping[str, str] = _RENAMED) -> dict[str, Any]:
    """A table of keys, where some may have other names, such as those that released files use."""
    for old, new in renamed.items():
        if old in table(entry) and new in entry:
            raise InputError(f"`{old}` is another name for `{new}`. Keep one of them.")
    return {renamed.get(key, key): value for key, value in entry.items()}


def claim_fields(entry: Any) -> dict[str, Any]:
    if not isinstance(entry, Mapping):
        return {"formula": entry}
    return with_current_keys(entry, _RENAMED | {"given": "when"})


def flag(entry: Mapping[str, Any], key: str, default: bool = False) -> bool:
    if not isinstance(value := entry.get(key, default), bool):
        raise InputError(f"{key} must be true or false, not {value!r}.")
    return value


def _is_plain(condition: Condition, signature: Signature) -> bool:
    return isinstance(condition, Comparison) and signature.is_scalar(condition)


class FormulaReader:
    """Knows every name that the tables declare, and so can read any one entry."""

    def __init__(self, theory: Theory, tables: Mapping[str, Mapping[str, Any]]) -> None:
        self.theory, self.tables = theory, tables
        with located("definitions"):
            measured = read_spellings({**tables["measurements"], **tables["scopes"]})
            own = Definitions(tables["definitions"], {**theory.spellings, **measured}, theory.roles)
        self.spellings = dict(theory.spellings)
        for entries in (tables["measurements"], tables["scopes"], own.described):
            if twice := sorted(self.spellings.keys() & entries.keys()):
                raise InputError(f"The name '{twice[0]}' is declared twice. Rename it.")
            self.spellings |= read_spellings(entries)
        self._roles = {**theory.roles, **own.roles}
        self._lines = {**theory.document.get("definitions", {}), **tables["definitions"]}
        self.signature = self._defining(tables["definitions"])
        self.definitions = self.signature.definitions
        self._written_out: dict[str, Expr] = {}
        for name, expr in self.definitions.items():
            if self.signature.is_scalar(expr):
                self._roles[name] = "scalar"
                self._written_out[name] = substitute(expr, self._written_out)
                limits.require_size(self._written_out[name])
        self.require_sound(self.signature)
        self._read = cache(self._parse)

    def _defining(self, lines: Mapping[str, Any]) -> Signature:
        """The theory's signature with these lines. Only a plain value may sum over a run."""
        values = dict(self.theory.definitions)
        for key in filter(self.spellings.__contains__, lines):
            with located(f"definitions.{key}"):
                values[key] = self._definition(lines[key])
        rules = Definitions(
            {key: line for key, line in lines.items() if key not in values},
            self.spellings,
            self._roles,
        )
        known = replace(self.theory.signature, definitions=values)
        return rules.read(known, self.spellings, self._roles, norms=self.theory.norms)

    def changes(self, entry: Any) -> tuple[dict[str, Expr], dict[Expr, Rule]]:
        """The values, and the lines of families and functions, that a repair defines anew."""
        given = table(entry, self._lines)
        values = {key: self.expression(given[key]) for key in given if key in self.definitions}
        if len(values) == len(given):
            return values, {}
        printed = set(self.signature.rules)
        changed = self._defining({**self._lines, **given}).rules
        return values, {rule.head: rule for rule in changed if rule not in printed}

    def require_sound(self, signature: Signature) -> None:
        """Refuse a definition past scalar arithmetic that needs a run, or has no type."""
        whole = {n: e for n, e in signature.definitions.items() if not signature.is_scalar(e)}
        for name, expr in whole.items():
            with located(f"definitions.{name}"):
                self._require_no_run(expr, names(expr), signature)
        for rule in signature.rules:
            with located(f"definitions.{to_text(rule.head)}"):
                self._require_no_run(rule.body, rule.names, signature)
        if whole or signature.rules:
            kinds = Kinds(signature)
            for name, expr in whole.items():
                with located(f"definitions.{name}"):
                    kinds.of(expr)

    def _require_no_run(self, formula: Formula, used: Iterable[str], signature: Signature) -> None:
        for name in signature.reached(used):
            if name in self.tables["measurements"] or name in self.tables["scopes"]:
                raise fault(
                    formula,
                    f"It goes past comparisons in scalar arithmetic, and '{name}' comes from a "
                    "model. Let the model measure the whole quantity, or define "
                    f"{name} by a formula.",
                )

    def each(self, key: str, read: Callable[[Any], T]) -> dict[str, T]:
        entries = {}
        for name, entry in self.tables[key].items():
            with located(f"{key}.{name}"):
                entries[name] = read(entry)
        return entries

    def _definition(self, entry: Any) -> Expr:
        if isinstance(entry, Mapping):
            entry = table(entry, ("formula", "latex", "about")).get("formula")
        return self._scoped(parse_expression(text(entry), self.spellings, **self._syntax))

    @property
    def _syntax(self) -> dict[str, Any]:
        return {"reductions": True, "norms": self.theory.norms, "roles": self._roles}

    @cached_property
    def _kinds(self) -> Kinds:
        return Kinds(self.signature)

    def expression(self, source: Any) -> Expr:
        found = parse_expression(text(source), self.spellings, **self._syntax)
        return self._scoped(self._resolved(found))

    def _resolved(self, formula: F) -> F:
        return resolved(formula, self.signature)

    def conditions(self, sources: Any, *, asserted: bool = False) -> tuple[Condition, ...]:
        """What is `asserted` is about all values of the symbols, and a hypothesis about one."""
        return tuple(c for source in texts(sources) for c in self._read(source, asserted))

    def _parse(self, source: str, asserted: bool) -> tuple[Condition, ...]:
        arbitrary = self.theory.symbols if asserted else ()
        found = parse_conditions(
            source, self.spellings, **self._syntax, resolve=self._resolved, arbitrary=arbitrary
        )
        for condition in map(self._scoped, found):
            if _is_plain(condition, self.signature):
                limits.require_size(substitute(condition, self._written_out))
            else:
                self._require_no_run(condition, names(condition), self.signature)
                self._kinds.require(condition)
        return found

    def comparisons(self, sources: Any) -> tuple[Comparison, ...]:
        return tuple(map(self._comparison, self.conditions(sources)))

    def _comparison(self, condition: Condition) -> Comparison:
        if not isinstance(condition, Comparison) or not self.signature.is_scalar(condition):
            raise not_scalar(condition)
        return condition

    def _scoped(self, formula: F) -> F:
        for node in walk(formula):
            if isinstance(node, Reduction) and node.over not in ("", *self.tables["scopes"]):
                raise InputError("The first argument of sum must be a name from [scopes].")
        return formula

    def measurement(self, entry: Any) -> Measurement:
        flags = ("positive", "fixed", "is_index")
        entry = table(with_current_keys(entry), ("about", "latex", "formula", *flags))
        return Measurement(text(entry.get("about", "")), *(flag(entry, key) for key in flags))

    def scope(self, entry: Any) -> Scope:
        table(entry, ("about", "latex", "axes", "averages", "points"))
        averages = table(entry.get("averages", {}), self.tables["scopes"])
        for renaming in averages.values():
            for name in (*table(renaming), *renaming.values()):
                one_of(name, self.tables["measurements"])
        return Scope(
            text(entry.get("about", "")), int(one_of(str(entry.get("axes", 1)), "123")), averages
        )

    def parts(self, entry: Any) -> tuple[Part, ...]:
        """Formulas that hold `over` some scopes, or a table of formulas by scope."""
        entry = entry if isinstance(entry, Mapping) else {"formula": entry}
        formula = entry.get("formula", [])
        if not isinstance(formula, Mapping):
            formula = dict.fromkeys(texts(entry.get("over", "")), formula)
        return tuple(
            Part(scope and one_of(scope, self.tables["scopes"]), condition)
            for scopes, sources in formula.items()
            for scope in scopes.split(" ")
            for condition in map(self._comparison, self.conditions(sources, asserted=True))
        )

    def _whole(self, entry: Mapping[str, Any], signature: Signature) -> Whole | None:
        if isinstance(formula := entry.get("formula", []), Mapping) or not formula:
            return None
        goals = self.conditions(formula, asserted=True)
        whole = Whole(goals, self.conditions(entry.get("when", [])))
        if all(_is_plain(condition, signature) for condition in (*whole.goals, *whole.guards)):
            return None
        for condition in (*whole.goals, *whole.guards):
            self._require_no_run(condition, names(condition), signature)
            Kinds(signature).require(condition)
        nested = (goal for goal in whole.goals if not isinstance(goal, Comparison))
        for condition in filter(hides_constant, (*whole.guards, *nested)):
            problem = "Here only a whole formula can hide a constant."
            raise fault(condition, f"{problem} Put the indices in a max(…), or declare a constant.")
        for key in filter(entry.__contains__, _KEYS_OF_SCALAR_CLAIMS):
            hint = " Write prob(…) in the formula." * (key == "probability")
            raise InputError(f"Only a claim in scalar arithmetic can have `{key}`.{hint}")
        return whole

    def claim(self, entry: Any, signature: Signature | None = None) -> Claim:
        """A claim with no id yet, and without the premises that it inherits.

        `signature` is what its names stand for, if repairs change that.
        """
        entry = table(claim_fields(entry), _CLAIM_KEYS)
        whole = self._whole(entry, signature or self.signature)

        def ids(key: str, known: str) -> tuple[str, ...]:
            return tuple(one_of(id, self.tables[known]) for id in texts(entry.get(key, [])))

        claim = Claim(
            id="",
            role=one_of(entry.get("role", "claim"), ("claim", "theorem", "condition", "ours")),
            parts=() if whole else self.parts(entry),
            whole=whole,
            uses=ids("uses", "claims"),
            repairs=ids("repairs", "repairs"),
            causes=ids("causes", "repairs"),
            in_force=texts(entry.get("in_force", [])),
            jointly=ids("jointly", "claims"),
            proof=ids("proof", "facts") if "proof" in entry else None,
            probability=self.expression(entry["probability"]) if "probability" in entry else None,
            rates={name: str(rate) for name, rate in table(entry.get("rates", {})).items()},
            definitions=self.definitions,
            title=text(entry.get("title", "")),
            about=text(entry.get("about", "")),
            place=text(entry.get("place", "")),
            grow=text(entry.get("grow", "")),
            undecidable=text(entry.get("undecidable", "")),
            plot=text(entry.get("plot", "")),
            proof_steps=self.comparisons(entry.get("proof_steps", [])),
            when=() if whole else self.comparisons(entry.get("when", [])),
            informative=self.comparisons(entry.get("informative", [])),
            final_when=self.comparisons(entry.get("final_when", [])),
            implies=self.comparisons(entry.get("implies", [])),
            path_independent=flag(entry, "path_independent"),
            confirmed=flag(entry, "confirmed", True),
            latex=text(entry.get("latex", "")),
            doubts=texts(entry.get("doubts", [])),
            eventually=flag(entry, "eventually"),
        )
        if not (claim.goals or claim.grow or claim.undecidable):
            raise InputError("Expected a formula, or `undecidable` with the reason.")
        if claim.probability and not self.signature.is_scalar(claim.probability):
            raise not_scalar(claim.probability)
        measured = claim.needs_run(self.tables["measurements"])
        stages = ["run" if measured else PARAMETERS] if claim.parts else [LEMMA] * bool(whole)
        everything = [clause.id for clause in self.theory.assumptions]
        unstated = [] if claim.uses else everything
        assumes, tested_on = entry.get("assumes", unstated), entry.get("tested_on", stages)
        return replace(claim, assumes=texts(assumes), tested_on=texts(tested_on))

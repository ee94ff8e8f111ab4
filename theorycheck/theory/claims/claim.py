"""A claim in one form, printed or repaired, and the catalogue of a theory's claims.

`parts`, `when` and `conditions_of` hold scalar comparisons and nothing else, so the scalar provers
and the tests of runs never meet a formula that they cannot read. `goals`, `guards` and `stated_by`
give all that was written.
"""

from collections.abc import Container, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from theorycheck.core.errors import InputError, suggestion
from theorycheck.core.verdict import Form
from theorycheck.formula.tree import (
    Comparison,
    Condition,
    Expr,
    F,
    Name,
    names,
    number,
    substitute,
    walk,
    words,
)
from theorycheck.formula.whole.signature import Rule, Signature
from theorycheck.theory import Theory
from theorycheck.theory.definitions import in_dependency_order

PARAMETERS = "parameters"
"""The stage of a claim about the symbols alone, which the solver decides."""
CONFIRMATION = "the author's confirmation"
"""It is in force for a draft's claim, and nothing meets it. So no case refutes such a claim."""
FACT = "fact"
"""The role of what proofs take for granted, when it is tested as a claim."""


@dataclass(frozen=True)
class Part:
    """One comparison, asserted at every point of a scope. The empty scope is the whole run."""

    scope: str
    condition: Comparison


@dataclass(frozen=True)
class Measurement:
    about: str
    positive: bool
    fixed: bool
    """It has one value for the whole run."""
    is_index: bool
    """It says where a point is, as a step or a sample's index does."""


@dataclass(frozen=True)
class Scope:
    """A set of points, such as the samples with one label."""

    about: str
    axes: int
    """How many trailing axes `sum` runs over."""
    averages: Mapping[str, Mapping[str, str]]
    """For another scope, the names here that are weighted means of its names."""


@dataclass(frozen=True)
class Premise:
    """A named hypothesis: formulas, an option's value, or else one that cannot be decided."""

    about: str
    conditions: tuple[Condition, ...]
    option: tuple[str, str] | None
    inherited: bool
    large: str = ""
    """The constant that it takes to be sufficiently large. No one setting can meet that."""


@dataclass(frozen=True)
class Repair:
    """One cause of false statements, and the change that removes it, if one is known."""

    id: str
    title: str
    about: str
    definitions: Mapping[str, Expr]
    assumes: tuple[str, ...]
    notation: bool = False
    """The text shows elsewhere that the repaired form is what the authors meant."""
    rules: Mapping[Expr, Rule] = field(default_factory=dict)
    """The lines of families and functions that change, by their left sides."""


@dataclass(frozen=True)
class Whole:
    """The `formula` and `when` of a claim that goes past scalar comparisons."""

    goals: tuple[Condition, ...]
    guards: tuple[Condition, ...]


@dataclass(frozen=True, eq=False, kw_only=True)
class Claim:
    """docs/reference/claims.md describes each field, under the same name."""

    id: str
    form: Form = Form.PRINTED
    title: str = ""
    about: str = ""
    place: str = ""
    role: str = "claim"
    parts: tuple[Part, ...] = ()
    when: tuple[Comparison, ...] = ()
    whole: Whole | None = None
    """If it has this, it has no `parts` and no `when`."""
    informative: tuple[Comparison, ...] = ()
    assumes: tuple[str, ...] = ()
    inherited: tuple[str, ...] = ()
    in_force: tuple[str, ...] = ()
    """Hypotheses that it does not cite, and that a counterexample must meet all the same."""
    uses: tuple[str, ...] = ()
    repairs: tuple[str, ...] = ()
    causes: tuple[str, ...] = ()
    tested_on: tuple[str, ...] = ()
    definitions: Mapping[str, Expr] = field(default_factory=dict, repr=False)
    rules: Mapping[Expr, Rule] = field(default_factory=dict, repr=False)
    """Those that its repairs change."""
    proof: tuple[str, ...] | None = None
    proof_steps: tuple[Comparison, ...] = ()
    path_independent: bool = False
    eventually: bool = False
    final_when: tuple[Comparison, ...] = ()
    probability: Expr | None = None
    jointly: tuple[str, ...] = ()
    implies: tuple[Comparison, ...] = ()
    grow: str = ""
    rates: Mapping[str, str] = field(default_factory=dict)
    undecidable: str = ""
    plot: str = ""
    confirmed: bool = True
    latex: str = ""
    doubts: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return self.id if self.form is Form.PRINTED else f"{self.id} (repaired)"

    @property
    def premises(self) -> tuple[str, ...]:
        return self.assumes + self.inherited

    @property
    def goals(self) -> tuple[Condition, ...]:
        return self.whole.goals if self.whole else tuple(part.condition for part in self.parts)

    @property
    def guards(self) -> tuple[Condition, ...]:
        return self.whole.guards if self.whole else self.when

    @cached_property
    def hides_constant(self) -> bool:
        return any(map(hides_constant, self.goals))

    def expand(self, formula: F) -> F:
        """The formula with this form's definitions written out."""
        for name in names(formula):
            if name in self.definitions and name not in self._written_out:
                self._written_out[name] = self.expand(self.definitions[name])
        return substitute(formula, self._written_out)

    @cached_property
    def _written_out(self) -> dict[str, Expr]:
        return {}

    @cached_property
    def mentions(self) -> tuple[str, ...]:
        """Every name and scope in its formulas, and in the definitions that those use."""
        conditions = (*self.goals, *self.guards, *self.informative, *self.final_when)
        found = list(dict.fromkeys(name for c in conditions for name in words(c)))
        for name in found:
            if name in self.definitions:
                found += [inner for inner in words(self.definitions[name]) if inner not in found]
        return tuple(found)

    def needs_run(self, measurements: Container[str]) -> bool:
        """Whether it says more than the symbols decide, as a sum over the steps always does."""
        conditions = (*(part.condition for part in self.parts), *self.when)
        summed = any(self.expand(condition).aggregates for condition in conditions)
        return summed or any(name in measurements for name in self.mentions)

    def with_goal(self, goal: Condition) -> "Claim":
        """A claim about no scope, with this one formula in place of its own."""
        if isinstance(goal, Comparison) and not self.whole:
            return replace(self, parts=(Part("", goal),))
        return replace(self, parts=(), when=(), whole=Whole((goal,), self.guards))

    def granting(self, ids: Container[str]) -> "Claim":
        """The claim with these hypotheses taken as met."""
        kept = {
            key: tuple(id for id in getattr(self, key) if id not in ids)
            for key in ("assumes", "inherited", "in_force")
        }
        return replace(self, **kept)  # type: ignore[arg-type]

    def changed_by(self, repairs: Iterable[Repair]) -> "Claim":
        definitions, rules = dict(self.definitions), dict(self.rules)
        for repair in repairs:
            definitions.update(repair.definitions)
            rules.update(repair.rules)
        return replace(self, definitions=definitions, rules=rules)


def hides_constant(condition: Condition) -> bool:
    return any(isinstance(node, Comparison) and node.hides_constant for node in walk(condition))


def as_changed(printed: Signature, change: Claim | Repair) -> Signature:
    """What the names stand for in one form of a claim, or after one repair."""
    return Signature(
        printed.symbols,
        in_dependency_order({**printed.definitions, **change.definitions}),
        {
            name: tuple(change.rules.get(rule.head, rule) for rule in rules)
            for name, rules in printed.families.items()
        },
        {name: change.rules.get(rule.head, rule) for name, rule in printed.functions.items()},
    )


@dataclass(frozen=True, eq=False, kw_only=True)
class Claims:
    """A theory's claims. Iterating gives every form, in the order written."""

    theory: Theory
    forms: Mapping[tuple[str, Form], Claim]
    measurements: Mapping[str, Measurement]
    scopes: Mapping[str, Scope]
    premises: Mapping[str, Premise]
    facts: Mapping[str, tuple[Part, ...]]
    """Groups of elementary truths about the measurements, which proofs may start from."""
    repairs: Mapping[str, Repair]
    in_force: tuple[str, ...]
    """The hypotheses that the paper imposes on its whole analysis."""
    always_assumed: tuple[str, ...] = ()
    signature: Signature
    """The theory's, with the definitions of the files that it includes."""
    spellings: Mapping[str, str]
    as_unknowns: tuple[frozenset[str], ...]
    """Sets of definitions that a proof first tries to treat as single variables."""
    region: tuple[str, ...]
    """The two symbols whose plane the report draws."""
    keep_fixed: tuple[str, ...]
    """The symbols that keep their values when the report asks if the assumptions can hold."""
    tables: Mapping[str, Mapping[str, Any]] = field(repr=False)
    """As written. The construction is read from them only when it is needed."""
    counterexamples: Path
    digest: str

    def __iter__(self) -> Iterator[Claim]:
        return iter(self.forms.values())

    @property
    def definitions(self) -> Mapping[str, Expr]:
        return self.signature.definitions

    @property
    def ids(self) -> tuple[str, ...]:
        return tuple(id for id, form in self.forms if form is Form.PRINTED)

    @cached_property
    def granted(self) -> Mapping[str, tuple[Part, ...]]:
        """What a derivation may take without a lemma, by the names that `trusts` has for it."""
        positive = (name for name, known in self.measurements.items() if known.positive)
        signs = {name: (Part("", Comparison(">", (Name(name), number(0)))),) for name in positive}
        return {
            **{f"facts.{group}": parts for group, parts in self.facts.items()},
            **{f"measurements.{name}": parts for name, parts in signs.items()},
        }

    def printed(self, id: str) -> Claim:
        if (id, Form.PRINTED) not in self.forms:
            raise InputError(f"No claim is named '{id}'. {suggestion(id, self.ids)}")
        return self.forms[id, Form.PRINTED]

    def repaired(self, id: str) -> Claim | None:
        return self.forms.get((id, Form.REPAIRED))

    def best(self, id: str) -> Claim:
        """The form that is believed true."""
        return self.repaired(id) or self.printed(id)

    def both(self, id: str) -> tuple[Claim, ...]:
        """The forms that have this id, the repaired one first."""
        return tuple(filter(None, (self.repaired(id), self.forms.get((id, Form.PRINTED)))))

    def assumed_claim(self, premise: str) -> Claim | None:
        """The claim that a premise's id names, unless a clause or a named premise has that id."""
        taken = premise in self.premises or self.theory.clauses_named(premise)
        return None if taken else self.forms.get((premise, Form.PRINTED))

    def require_one_fact(self, claim: Claim) -> None:
        """Only what is true or false of a whole run can be assumed."""
        scoped = any(p.scope or self.scopes.keys() & words(p.condition) for p in claim.parts)
        if scoped or claim.guards or claim.hides_constant or not claim.goals:
            raise InputError(f"'{claim.id}' cannot be assumed, since it is not one fact. Use it.")

    def stated_by(self, premise: str) -> tuple[Condition, ...]:
        """What a clause, a named premise or an assumed claim says, in the printed definitions."""
        if premise in self.premises:
            return self.premises[premise].conditions
        if assumed := self.assumed_claim(premise):
            return assumed.goals
        return tuple(clause.condition for clause in self.theory.clauses_named(premise))

    def conditions_of(self, premise: str) -> tuple[Comparison, ...]:
        """The scalar comparisons among those. A proof may start from them alone."""
        stated = filter(self.signature.is_scalar, self.stated_by(premise))
        return tuple(condition for condition in stated if isinstance(condition, Comparison))

    @cached_property
    def spare(self) -> frozenset[str]:
        """The symbols that only claims stated whole are about. A model runs without them."""
        theory, symbols_in = self.theory, self.signature.symbols_in
        arrays = [name for name, symbol in theory.symbols.items() if not symbol.is_scalar]
        stated = [c for claim in self if claim.whole for c in (*claim.goals, *claim.guards)]
        stated += (c.condition for c in theory.domain if c.id.removeprefix("domain.") in arrays)
        if not (found := set(self.signature.reached(arrays)).union(*map(symbols_in, stated))):
            return frozenset()
        measured = (claim for claim in self if claim.needs_run(self.measurements))
        return frozenset(found.difference(*(claim.mentions for claim in measured)))

    def large_in(self, claim: Claim) -> dict[str, str]:
        """Its hypotheses that take a constant to be sufficiently large, each with the constant."""
        named = (id for id in (*claim.premises, *claim.in_force) if id in self.premises)
        return {id: self.premises[id].large for id in named if self.premises[id].large}

    def why_unrefutable(self, claim: Claim) -> str:
        """A sentence, if no outcome of any test could refute the claim."""
        for id in (*claim.premises, *claim.in_force):
            premise = self.premises.get(id)
            if premise and not (premise.conditions or premise.option or premise.large):
                return (
                    f"No test can refute it, since none can decide whether {premise.about or id}."
                )
        if claim.eventually and not claim.final_when:
            return "No finite run can refute it: it is about the limit, and may yet come true."
        return ""

    @cached_property
    def as_printed(self) -> Claim:
        """An empty claim, through which to write out the printed definitions."""
        return Claim(id="", definitions=self.definitions)

    def with_inherited_repairs(self, claim: Claim) -> Claim | None:
        """A printed claim with only those of its repairs that it inherits, if it inherits any.

        What is still wrong with it then is a slip of its own.
        """
        earlier = {id for used in claim.uses for id in self.printed(used).repairs}
        shared = [self.repairs[id] for id in claim.repairs if id in earlier]
        if claim.form is Form.REPAIRED or not shared:
            return None
        added = [id for repair in shared for id in repair.assumes if id not in claim.premises]
        return replace(claim.changed_by(shared), inherited=(*claim.inherited, *added))

    def select(self, ids: Iterable[str]) -> tuple[Claim, ...]:
        """Every form of the named claims, or of all. `A.5` also names `A.5.expand` and its kin."""
        chosen: list[str] = []
        for id in ids:
            family = [known for known in self.ids if known.startswith(f"{id}.")]
            chosen += family if family and id not in self.ids else [self.printed(id).id]
        return tuple(claim for claim in self if not chosen or claim.id in chosen)

    def rests_on(self, id: str) -> tuple[str, ...]:
        """The claims that this one uses or assumes, directly or not."""
        found = list(self.cited_by(self.printed(id)))
        for used in found:
            found += [inner for inner in self.cited_by(self.printed(used)) if inner not in found]
        return tuple(found)

    def cited_by(self, claim: Claim) -> tuple[str, ...]:
        return tuple(dict.fromkeys((*claim.uses, *filter(self.assumed_claim, claim.assumes))))

"""What a cell's row depends on. Two sweeps with one identity may share their rows.

It holds meanings. Wording, order, the ids of clauses and the paths of files are left out, and so
are the claims unless the sweep tests them.
"""

import hashlib
import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import fields, is_dataclass
from importlib.metadata import version
from typing import Any

from theorycheck.core.errors import InputError
from theorycheck.formula.printing import to_text
from theorycheck.formula.tree import Comparison, Formula, Number, children, number, with_children
from theorycheck.models.interface import Model
from theorycheck.models.recurrences.extents import statements
from theorycheck.models.recurrences.simulating import IDENTITY
from theorycheck.theory import Setting, Theory, catalog
from theorycheck.workflows.sweep.grid import Axis

Identity = dict[str, Any]

_FOR_READERS = (
    "title", "about", "place", "plot", "spellings", "region", "keep_fixed", "counterexamples",
    "theory", "digest", "tables",
)  # fmt: skip


def identity(setting: Setting, axes: Sequence[Axis], model: str, *, claims: bool) -> Identity:
    theory, swept = setting.theory, {axis.name for axis in axes}
    defaults = {name: symbol.default for name, symbol in theory.symbols.items() if symbol.default}
    values = {name: theory.expand(value) for name, value in {**defaults, **setting.stated}.items()}
    given = {**values, **setting.arrays, **setting.options}
    fixed = {name: value for name, value in given.items() if name not in swept}
    return {
        "theory": _digest(_rules(theory.scalar_part) | _past_scalars(theory, model)),
        "model": model,
        "setting": _plain(fixed),
        "grid": [
            [axis.name, *(_point(setting, axis.name, v) for v in axis.values)] for axis in axes
        ],
        "choice of claims": claims and _digest(_claims(theory)),
    }


def model_identity(model: Model) -> str:
    if isinstance(model.identity, str):
        return model.identity
    from theorycheck.models.code.fingerprints import fingerprint

    return fingerprint(model.identity or model.summarize)


def _point(setting: Setting, name: str, value: str) -> Any:
    """A value of an axis, which may be a formula that uses a definition."""
    point = setting.with_values({name: value})
    return _plain(point.theory.expand(point.stated[name]) if name in point.stated else value)


def _rules(theory: Theory) -> dict[str, Any]:
    """All that decides whether a setting is valid, and whether it meets the assumptions."""
    clauses = {"valid": (*theory.domain, *theory.constraints), "assumed": theory.assumptions}
    return {
        **{kind: {theory.expand(c.condition) for c in group} for kind, group in clauses.items()},
        "symbols": {
            name: (symbol.type, symbol.statistic, symbol.at_most and theory.expand(symbol.at_most))
            for name, symbol in theory.symbols.items()
        },
        "options": {name: (o.type, set(o.choices), o.size) for name, o in theory.options.items()},
    }


def _past_scalars(theory: Theory, model: str) -> dict[str, Any]:
    """The rest of the theory. Where it runs itself, its claims say how far each family runs."""
    found: dict[str, Any] = {}
    if not theory.is_scalar or model == IDENTITY:
        signature, clauses = theory.signature, (*theory.domain, *theory.constraints)
        declared = {
            n: (s.type, s.shape, s.loops, s.traits, s.law) for n, s in theory.symbols.items()
        }
        found["whole"] = declared, signature.definitions, signature.families, signature.functions
        found["asked"] = {c.condition for c in clauses}, {c.condition for c in theory.assumptions}
    if model == IDENTITY:
        found["extents"] = set(statements(theory))
    if theory.reference not in catalog.shipped("theory") and (built := _constructed(theory)):
        found["construction"] = built
    return found


def _constructed(theory: Theory) -> tuple[Any, ...]:
    """The definitions that a model may run. A fault in the claims stops no sweep of the model."""
    from theorycheck.theory.claims import load_claims
    from theorycheck.theory.construction import construction_of

    with suppress(InputError):
        if (own := construction_of(load_claims(theory))).lines:
            return own.signature.definitions, own.signature.families, own.signature.functions
    return ()


def _claims(theory: Theory) -> tuple[Any, ...]:
    """Claims cite clauses by id, and another version may judge them otherwise."""
    from theorycheck.theory.claims import load_claims

    return load_claims(theory), theory.assumptions, version("theorycheck")


def _digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(_plain(value), sort_keys=True).encode()).hexdigest()


def _plain(value: Any) -> Any:
    if isinstance(value, Formula):
        return to_text(_normal(value))
    if is_dataclass(value):
        kept = (field.name for field in fields(value) if field.name not in _FOR_READERS)
        return {name: _plain(getattr(value, name)) for name in kept}
    if isinstance(value, Mapping):
        return {str(_plain(key)): _plain(item) for key, item in value.items()}
    if isinstance(value, set | frozenset):
        return sorted(set(map(_plain, value)))
    if isinstance(value, tuple | list):
        return list(map(_plain, value))
    return None if value is None else str(value)


def _normal(formula: Any) -> Any:
    """One spelling for 0.10 and 1e-1, and for a > b and b < a."""
    if isinstance(formula, Number):
        return number(formula.value)
    if isinstance(formula, Comparison) and formula.operator in (">", ">="):
        formula = Comparison("<" if formula.strict else "<=", (formula.smaller, formula.larger))
    return with_children(formula, [_normal(part) for part in children(formula)])

"""A theory file to a Theory. Reading one never runs code."""

import hashlib
import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from theorycheck.core import DEFAULT_THEORY
from theorycheck.core.errors import InputError, located, shown
from theorycheck.formula.printing import default_spelling
from theorycheck.theory import catalog
from theorycheck.theory.clauses import flattened, read_clauses
from theorycheck.theory.declarations import declare_option, declare_symbol, role_of
from theorycheck.theory.definitions import Definitions, in_dependency_order
from theorycheck.theory.documents import read_document, table, text, texts
from theorycheck.theory.keys import named_symbols
from theorycheck.theory.theory import Option, Theory

__all__ = [
    "CLAIM_KEYS",
    "CLAIM_TABLES",
    "RESERVED",
    "build_theory",
    "flattened",
    "in_dependency_order",
    "load_theory",
    "read_spellings",
]

_HEADER = ("name", "title", "citation", "model", "examples", "notes")
_TABLES = ("symbols", "definitions", "options", "constraints", "assumptions")
CLAIM_TABLES = (
    "claims", "measurements", "scopes", "premises", "facts", "repairs", "definitions",
    "indices", "data", "setup", "construction", "lemmas", "proofs",
)  # fmt: skip
CLAIM_KEYS = (*CLAIM_TABLES, "always_assumed", "in_force", "as_unknowns", "report")
"""What an included file may hold too."""
_OLDER_KEYS = ("standing", "opaque")
RESERVED = ("theory", "schema", "inferred", "about")
"""Keys of a setting file that are not parameters."""


def load_theory(
    reference: Theory | str | Path = DEFAULT_THEORY, *, beside: Path | None = None
) -> Theory:
    """Load a shipped theory by name, or any other by path."""
    if isinstance(reference, Theory):
        return reference
    path = catalog.locate("theory", reference, beside=beside)
    is_shipped = path in catalog.shipped("theory").values()
    with located(path.name if is_shipped else str(path)):
        document = {"name": path.stem} | read_document(path)
        return build_theory(document, path.stem if is_shipped else str(path.absolute()))


def build_theory(document: Mapping[str, Any], reference: str) -> Theory:
    table(document, dict.fromkeys((*_HEADER, *_TABLES, *CLAIM_KEYS, *_OLDER_KEYS, "include")))
    tables = {}
    for key in _TABLES:
        with located(key):
            tables[key] = table(document.get(key, {}))
    tables["symbols"] = named_symbols(tables["symbols"])
    roles = {name: role_of(entry) for name, entry in tables["symbols"].items()}
    defined = Definitions(tables["definitions"], read_spellings(tables["symbols"]), roles)
    _require_distinct_names([*tables["symbols"], *defined.roles, *tables["options"]])
    spellings = read_spellings({**tables["symbols"], **defined.described})
    roles |= defined.roles
    options = {
        name: declare_option(name, entry, tables["symbols"])
        for name, entry in tables["options"].items()
    }
    symbols = {
        k: declare_symbol(k, v, spellings, roles, options) for k, v in tables["symbols"].items()
    }
    if any(symbol.law for symbol in symbols.values()) and "seed" not in spellings:
        options.setdefault("seed", Option("seed", "integer", "of the draws of `simulate`", 0))
    theory = Theory(
        symbols=symbols,
        definitions={},
        constraints=(),
        assumptions=(),
        options=options,
        spellings=spellings,
        roles=roles,
        examples=texts(document.get("examples", [])),
        reference=reference,
        digest=hashlib.sha256(repr(document).encode()).hexdigest(),
        document=document,
        name=text(document.get("name", "")),
        title=text(document.get("title", "")),
        citation=text(document.get("citation", "")),
        model=text(document.get("model", "")),
    )
    read = defined.read(theory.signature, spellings, roles, norms=theory.norms)
    theory = replace(
        theory, definitions=read.definitions, families=read.families, functions=read.functions
    )
    if not read.is_all_scalar:  # every type is known now, and decides what the LaTeX means
        symbols = {
            name: declare_symbol(name, entry, spellings, roles, options, read)
            for name, entry in tables["symbols"].items()
        }
        theory = replace(theory, symbols=symbols)
        theory.kinds.require_declarations()
    constraints, assumptions = (read_clauses(key, tables[key], theory) for key in _TABLES[-2:])
    for id, count in Counter(clause.id for clause in constraints + assumptions).most_common(1):
        if count > 1:
            raise InputError(f"Two clauses have the id '{id}'. Rename one.")
    theory = replace(theory, constraints=constraints, assumptions=assumptions)
    if not theory.is_scalar:
        from theorycheck.formula.whole.indices import require_in_range

        clauses = (*theory.domain, *constraints, *assumptions)
        require_in_range(theory.signature, [clause.condition for clause in clauses], ())
    return theory


def _require_distinct_names(declared: list[str]) -> None:
    seen = set(RESERVED)
    for name in declared:
        if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
            raise InputError(
                f"'{shown(name)}' cannot be a name: use ASCII letters, digits and _, "
                "and give its spelling under `latex`."
            )
        if name in seen:
            raise InputError(f"The name '{name}' is reserved or declared twice. Rename it.")
        seen.add(name)


def read_spellings(entries: Mapping[str, Any]) -> dict[str, str]:
    spellings = {}
    for name, entry in entries.items():
        with located(f"{name}.latex"):
            declared = entry.get("latex", "") if isinstance(entry, Mapping) else ""
            if re.search(r"[\x00-\x1f]", text(declared)):
                raise InputError("A backslash was read as an escape. Use single quotes.")
            spellings[name] = declared or default_spelling(name)
    return spellings

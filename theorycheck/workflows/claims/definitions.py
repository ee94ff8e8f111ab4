"""A theory's construction, as the record keeps it."""

from collections.abc import Iterator

from theorycheck.formula.printing import to_text
from theorycheck.report.schema import BuiltEntry
from theorycheck.theory.construction import Construction
from theorycheck.workflows.claims.glossary import kind_of


def built_entries(construction: Construction) -> Iterator[BuiltEntry]:
    def entry(kind: str, name: str, says: str, about: str = "") -> BuiltEntry:
        return {"kind": kind, "name": name, "says": says, "about": about}

    for name, index in construction.indices.items():
        span = f"{to_text(index.low)}..{to_text(index.high) if index.high else ''}"
        yield entry("index", name, ", ".join(map(str, index.values)) or span)
    for name, symbol in construction.data.items():
        at = f"[{', '.join(axes)}]" if (axes := construction.axes[name]) else ""
        said = [kind_of(symbol).partition(" for each ")[0], *map(to_text, symbol.domain[-1:])]
        yield entry("data", name + at, ", with ".join(said), construction.about[name])
    for id, setup in construction.setup.items():
        yield entry("setup", id, " and ".join(map(to_text, setup.conditions)), setup.about)
    for line in construction.lines:
        yield entry(
            "definition", to_text(line.head), to_text(line.body), construction.about[line.name]
        )

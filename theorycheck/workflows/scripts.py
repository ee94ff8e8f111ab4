"""`proofs`: which of the proofs written in a theory are complete, and where the others stop."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from theorycheck.core import DEFAULT_THEORY
from theorycheck.core.display import Block, Displayable, Heading, Table
from theorycheck.core.document import counted
from theorycheck.core.errors import InputError, one_of
from theorycheck.core.progress import Progress, silent
from theorycheck.core.proofs import proof_table
from theorycheck.core.verdict import Outcome
from theorycheck.report.schema import ScriptEntry
from theorycheck.solver.scripts import keeping, telling
from theorycheck.solver.scripts.library import Library
from theorycheck.theory.claims import load_claims
from theorycheck.workflows.sources import TheorySource, load_theory


def script_entry(library: Library, id: str) -> ScriptEntry:
    script, found = library.scripts[id], library.of_id(id)
    return {
        "id": id,
        "about": script.about,
        "proved": not found.fault,
        "why": found.fault,
        "open_steps": found.open_steps,
        "assumes": list(found.hypotheses),
        "lines": telling.lines(script),
    }


@dataclass(frozen=True)
class Proofs(Displayable):
    scripts: tuple[ScriptEntry, ...]
    are_named: bool
    saved: Path | None

    @property
    def outcome(self) -> Outcome:
        return Outcome.HOLDS if all(s["proved"] for s in self.scripts) else Outcome.UNDECIDED

    def blocks(self) -> Iterator[Block]:
        proved = sum(script["proved"] for script in self.scripts)
        yield Heading(f"{proved} of {counted(len(self.scripts), 'proof')} checked")
        for script in self.scripts if self.are_named else ():
            yield Heading(f"{script['id']}: {script['why'] or 'proved'}")
            yield from filter(None, [script["about"]])
            yield from proof_table(script["lines"])
            yield from [f"It assumes {', '.join(script['assumes'])}."] * bool(script["assumes"])
        own = [s for s in self.scripts if s["open_steps"] or (s["why"] and not self._passed_on(s))]
        if own and not self.are_named:
            yield Table(("proof", "why it is open"), [(s["id"], s["why"]) for s in own])
        if others := len(self.scripts) - proved - len(own):
            yield f"{counted(others, 'other')} cannot be finished without a lemma that is open."
        if self.saved:
            yield f"The certificates are kept in {self.saved}."

    def _passed_on(self, script: ScriptEntry) -> bool:
        return script["why"].endswith("is not proved")

    def to_json(self) -> dict[str, Any]:
        saved = self.saved and str(self.saved)
        return {
            "schema": 1,
            "outcome": str(self.outcome),
            "proofs": [*self.scripts],
            "saved": saved,
        }


def proofs(
    ids: str | Iterable[str] = (),
    *,
    theory: TheorySource = DEFAULT_THEORY,
    seconds: float = 20,
    save: bool = False,
    progress: Progress = silent,
) -> Proofs:
    """Check the named entries of `[lemmas]` and `[proofs]`, or all. `seconds` are for each step.

    With `save`, the certificates are kept beside the theory, and no later run searches for them.
    """
    claims = load_claims(load_theory(theory))
    library = Library(claims, kept := keeping.read(claims), seconds)
    if not library.scripts:
        raise InputError(f"The theory '{claims.theory.name}' has no [lemmas] and no [proofs].")
    if not 0 <= seconds < float("inf"):
        raise InputError("The seconds must be a number, 0 or more.")
    named = [one_of(id, library.scripts) for id in ([ids] if isinstance(ids, str) else ids)]
    entries = []
    for done, id in enumerate(chosen := named or list(library.scripts)):
        progress(f"Checking {id}", done / len(chosen))
        entries.append(script_entry(library, id))
    # An open step keeps its old certificate, which serves again if the edit is undone.
    is_whole = not named and all(entry["proved"] for entry in entries)
    certificates = {**({} if is_whole else kept), **library.certificates}
    saved = keeping.write(claims, dict(sorted(certificates.items()))) if save else None
    return Proofs(tuple(entries), bool(named), saved)

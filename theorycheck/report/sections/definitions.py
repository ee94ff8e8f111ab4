"""The model in formulas, and the lemmas that the proofs draw from it."""

from collections.abc import Iterator

from theorycheck.core.document import (
    Code,
    Details,
    PageBlock,
    Paragraph,
    counted,
    sentences,
    tabulated,
)
from theorycheck.core.proofs import proof_table
from theorycheck.report.lookup import Lookup
from theorycheck.report.schema import ScriptEntry

_KINDS = {
    "index": "The indices",
    "data": "The data",
    "setup": "What is true of the data",
    "definition": "The definitions",
}
_READING = (
    "A formula leaves out the indices that are clear, and is asserted at all of their values. A "
    "proof holds for any data that meets the conditions here, and the kernel has checked each of "
    "its lines from what stands beside it."
)


def definitions(lookup: Lookup) -> Iterator[PageBlock]:
    built, scripts = lookup.record["construction"], lookup.record["lemmas"]
    if built or scripts:
        yield Paragraph(_READING)
    for kind, title in _KINDS.items():
        rows = ((Code(e["name"]), Code(e["says"]), e["about"]) for e in built if e["kind"] == kind)
        if table := [*tabulated(("name", "formula", "meaning"), rows)]:
            yield Details(title, table)
    for proved, title in ((False, "not proved"), (True, "proved")):
        if own := [script for script in scripts if script["proved"] == proved]:
            yield Details(f"{counted(len(own), 'lemma')}, {title}", list(map(_lemma, own)))


def _lemma(script: ScriptEntry) -> Details:
    assumed = f"It assumes {', '.join(script['assumes'])}." * bool(script["assumes"])
    why = f"It is open, since {script['why']}." * bool(script["why"])
    said = [Paragraph(sentences(why, assumed))] * bool(why or assumed)
    return Details(
        sentences(Code(script["id"]), script["about"]), [*said, *proof_table(script["lines"])]
    )

"""A proof as it is saved and shown: plain JSON, with each formula as text and as LaTeX."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal

from typing_extensions import TypedDict  # pydantic cannot read typing's before Python 3.12

from theorycheck.core.document import Code, Math, Paragraph, Table, Text, tabulated

_MOST_LINES = 80
_LONGEST = 700
"""The most characters of a formula that are shown."""
_LEGEND = (
    "In a sum, (1) stands for the larger side of line 1 less the smaller, or the left less the "
    "right if it is an equation, and gap for the same of the line being proved. Any other factor "
    "of an inequality is not negative. Such signs, and that each term has a value, were proved too."
)


class Written(TypedDict):
    text: str
    latex: str


Words = Sequence[str | Written]


class LineEntry(TypedDict):
    number: int | None
    """None for a heading, which opens a part of the proof."""
    depth: int
    """How many suppositions and arbitrary indices it stands under."""
    says: Words
    reason: Words


class ProofEntry(TypedDict):
    """The proof of one formula. docs/reference/proofs.md describes the keys."""

    kind: Literal["lemma", "answer", "step", "script"]
    goal: Written
    lines: Sequence[LineEntry]
    certificate: Mapping[str, Any]


class ClaimProof(TypedDict):
    lemmas: Sequence[str]
    """The claims that it takes as given."""
    parts: Sequence[ProofEntry]


def _shown(words: Words) -> Text:
    def piece(x: str | Written) -> Text:
        if isinstance(x, str):
            return x
        text = x["text"]
        if not x["latex"]:
            return Code(text)
        return Math(text, x["latex"]) if len(text) <= _LONGEST else f"{text[:_LONGEST]} …"

    pieces = tuple(map(piece, words))
    return pieces[0] if len(pieces) == 1 else pieces


def proof_table(lines: Sequence[LineEntry]) -> Iterator[Table | Paragraph]:
    def row(line: LineEntry) -> tuple[Text, ...]:
        margin = ["│"] * line["depth"] + [f"({line['number']})"] * bool(line["number"])
        return "\N{NO-BREAK SPACE}".join(margin), _shown(line["says"]), _shown(line["reason"])

    yield from tabulated(("line", "statement", "why"), map(row, lines[:_MOST_LINES]))
    if rest := lines[_MOST_LINES:]:
        yield Paragraph(f"The proof goes on for {len(rest)} more lines, which the JSON has.")


def legend(*proofs: Sequence[LineEntry]) -> Iterator[Paragraph]:
    """How to read the sums, if these proofs have any."""
    pieces = (x for lines in proofs for line in lines for x in line["reason"])
    if any(not isinstance(x, str) and "gap" in x["text"] for x in pieces):
        yield Paragraph(_LEGEND, "note")


def proof_blocks(proofs: Sequence[ProofEntry]) -> Iterator[Table | Paragraph]:
    for place, proof in enumerate(proofs, 1):
        if proofs[1:]:
            yield Paragraph(f"Part {place} of {len(proofs)}", "lead")
        yield from proof_table(proof["lines"])
    yield from legend(*(proof["lines"] for proof in proofs))

"""A paper's statements and proofs, with the formulas and the references in each."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from theorycheck.core.errors import LimitError
from theorycheck.formula import limits
from theorycheck.tex.expanding import Expander
from theorycheck.tex.sources import PARAGRAPH, Place, Token, written
from theorycheck.tex.stream import Stream, Tokens, text_of

HYPOTHESES = ("assumption", "condition", "hypothesis")
UNPROVED = (*HYPOTHESES, "definition", "remark", "example", "exercise", "question", "note")
"""The kinds that assert nothing for a proof to show."""
_DISPLAY = re.compile(
    r"(equation|(fl|x)?align(at)?|gather|multline|(IEEE)?eqnarray|displaymath|dmath)\*?"
)
_PROOF = re.compile(r".*proof.*|pf\*?|skproof", re.IGNORECASE)
_REFERENCE = re.compile(r"\\(?:[cCv]|auto|eq|labelc|name|full|link)?ref\*? *\{([^{}]*)\}")
LABEL = re.compile(r"\\label *(?:\[\w*\])?\{([^{}]*)\}")
_LEVELS = {r"\part": 0, r"\chapter": 1, r"\section": 2, r"\subsection": 3, r"\subsubsection": 4}
_RUN_IN = (r"\paragraph", r"\textbf", r"\textit", r"\emph", r"\bf", r"\it", r"\em")
_CLOSERS = {r"\[": (r"\]",), r"\(": (r"\)",)}


@dataclass(eq=False)
class Statement:
    kind: str
    place: Place
    name: str
    label: str = ""
    text: str = ""
    """All of it, as LaTeX."""
    proof: str = ""
    within: "Statement | None" = None
    """The one in whose proof it stands."""

    @property
    def labels(self) -> list[str]:
        """Its own, and those of its formulas and items."""
        return [label.strip() for label in LABEL.findall(self.text)]


@dataclass(eq=False)
class Math:
    tokens: Tokens
    place: Place
    displayed: bool
    owner: Statement | None
    in_proof: bool
    section: int
    lead: str
    """The words of its sentence that come before it."""
    trail: str
    """Those just after it."""


@dataclass
class Paper:
    title: str = ""
    statements: list[Statement] = field(default_factory=list)
    maths: list[Math] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def references(latex: str) -> list[str]:
    latex = re.sub(r"refrange\*? *\{([^{}]*)\} *\{", r"ref{\1,", latex)
    found = (label.strip() for group in _REFERENCE.findall(latex) for label in group.split(","))
    return list(dict.fromkeys(found))


def in_words(latex: str) -> str:
    """Prose without its markup. Formulas stay as they are."""
    pieces = re.split(r"(\$[^$]*\$|\\\[.*?\\\]|\\begin\{(?:eq|al|ga|mu).*?\\end\{\w+\*?\})", latex)
    for k in range(0, len(pieces), 2):
        prose = _REFERENCE.sub(
            r"\1", re.sub(r"\\(label|linkref) *\{[^{}]*\}", "", pieces[k])
        ).replace("~", " ")
        markup = r"\\((begin|end)\{\w*\}|emph|text\w\w|item|em|bf|it)(?![a-z])"
        pieces[k] = re.sub(r"(?<!\\)[{}]", "", re.sub(markup, "", prose).replace("}{", " "))
    return " ".join(LABEL.sub("", "".join(pieces)).split())


@dataclass
class _Open:
    """An environment that has begun, or a section that is a proof."""

    name: str
    owner: Statement | None
    is_proof: bool
    start: int


def read_paper(main: Path) -> Paper:
    expander = Expander(main)
    reader = _Reader(expander.document(), expander.kinds)
    reader.paper.title, reader.paper.notes = in_words(expander.title), expander.notes
    return reader.read()


class _Reader(Stream):
    def __init__(self, tokens: Tokens, kinds: dict[str, str]) -> None:
        super().__init__(tokens)
        self.texts, self.kinds, self.paper = [token.text for token in tokens], kinds, Paper()
        self.open: list[_Open] = []
        self.section, self.sentence = 0, 0
        self.named: dict[str, Statement] = {}
        self.commands: dict[str, Statement] = {}
        """Those that state a theorem again, and the latest to have been used is `restated`."""
        self.restated: Statement | None = None
        self.unowned: list[tuple[Statement, str]] = []
        """Stand-ins for the subjects of proofs that come before their statements."""

    @property
    def position(self) -> int:
        return len(self.texts) - len(self.pending)

    def read(self) -> Paper:
        while self.pending:
            token = self.pending.pop()
            if token.text == r"\begin":
                self._begin(self.word(), token.place)
            elif token.text == r"\end":
                end, name = self.position - 1, self.word()
                while any(each.name == name for each in self.open):
                    if self._close(end) == name:
                        break
            elif token.text in ("$", *_CLOSERS):
                self._math(token)
            elif token.text in _LEVELS:
                self._section(token.text)
            elif token.text in self.commands:
                self.restated = self.commands[token.text]
            elif token.text in (*_RUN_IN, r"\qed"):
                self._run_in(token)
            elif token.text == r"\label" and self.open and not self.open[-1].is_proof:
                self._label(self.open[-1])
            elif token.text in (".", PARAGRAPH, r"\item"):
                self.sentence = self.position
        while self.open:
            self._close(self.position)
        for stand_in, label in self.unowned:
            owner = self.named.get(label)
            for math in (math for math in self.paper.maths if math.owner is stand_in):
                math.owner = owner
            if owner:
                owner.proof += stand_in.proof
        return self.paper

    def _begin(self, name: str, at: Place) -> None:
        if _DISPLAY.fullmatch(name):
            if "alignat" in name or "IEEE" in name:
                self.argument()
            self._add(at, r"\end", "{", *name, "}", displayed=True)
        elif name in self.kinds or name.startswith("restatable"):
            title, kind, command = text_of(self.optional()), self.kinds.get(name), ""
            if not kind:
                kind = self.kinds.get(inner := self.word(), inner)
                command = "\\" + self.word()
            self._end_run_in()
            within = next((each.owner for each in reversed(self.open) if each.is_proof), None)
            self.paper.statements.append(statement := Statement(kind, at, title, within=within))
            self.commands[command], self.restated = statement, None
            self._open(_Open(name, statement, False, self.position))
        elif _PROOF.fullmatch(name):
            heading = text_of(self.optional() or (self.argument() if self.peek() == "{" else []))
            self._open(_Open(name, self._subject(heading, at), True, self.position))

    def _open(self, environment: _Open) -> None:
        self.open.append(environment)
        self.sentence = self.position
        if len(self.open) > limits.NESTING:
            place = environment.owner.place if environment.owner else environment.name
            raise LimitError(f"{place}: More than {limits.NESTING} environments have not ended.")

    def _subject(self, heading: str, at: Place) -> Statement | None:
        """What a proof is of: what its heading names, or else the latest that awaits one."""
        is_named = re.search(r"(?i)proof|^\W*(of\b|theorem|lemma|prop|cor|ref)", heading)
        if is_named and (labels := references(heading)):
            if labels[0] not in self.named:
                self.unowned.append((Statement("", at, ""), labels[0]))
            return self.named.get(labels[0]) or self.unowned[-1][0]
        if self.restated and not self.restated.proof:
            return self.restated
        proving = [each.owner for each in self.open if each.is_proof]
        outer = proving[-1] if proving else None
        for statement in reversed(self.paper.statements[-20:]):
            if statement.within is outer and statement.kind not in UNPROVED:
                if not statement.proof and statement not in proving:
                    return statement
                if outer:
                    break
        last = self.paper.statements[-1:]
        return outer or (last[0] if last else None)

    def _close(self, end: int) -> str:
        ended = self.open.pop()
        self.sentence = self.position
        if ended.owner and ended.is_proof:
            ended.owner.proof += " " + written(self.texts[ended.start : end])
        elif ended.owner:
            ended.owner.text = written(self.texts[ended.start : end])
            self.named |= dict.fromkeys(ended.owner.labels, ended.owner)
        return ended.name

    def _label(self, statement: _Open) -> None:
        """One that comes after an item is that item's."""
        is_own = (
            r"\item" not in self.texts[max(statement.start, self.position - 9999) : self.position]
        )
        self.optional()
        if statement.owner and is_own and not statement.owner.label:
            statement.owner.label = self.word()

    def _run_in(self, command: Token) -> None:
        """A proof with no environment, which begins with the word and ends where something does."""
        ahead = written(self.texts[self.position : self.position + 100])
        begins = re.match(r"\{?\s*Proof([.:}]| of [^.]*)", ahead) and command.text != r"\qed"
        if begins or command.text in (r"\qed", r"\paragraph"):
            self._end_run_in()
        if begins:
            subject = self._subject(
                ahead.partition(".")[0] * ("Proof of" in ahead[:12]), command.place
            )
            self._open(_Open("", subject, True, self.position))

    def _end_run_in(self) -> None:
        if self.open and not self.open[-1].name:
            self._close(self.position)

    def _section(self, command: str) -> None:
        self._end_run_in()
        while self.open and _LEVELS.get(self.open[-1].name, 9) >= _LEVELS[command]:
            self._close(self.position)
        self.section += 1
        self.take("*")
        self.optional()
        heading = text_of(title := self.argument())
        if re.match(r"(?i)\W*(\w+ )?proofs? ", heading) and len(references(heading)) == 1:
            self._open(_Open(command, self._subject(heading, title[0].place), True, self.position))

    def _math(self, opening: Token) -> None:
        doubled = opening.text == "$" and self.texts[self.position : self.position + 1] == ["$"]
        if doubled:
            self.one()
        ending = _CLOSERS.get(opening.text, ("$",) * (1 + doubled))
        self._add(opening.place, *ending, displayed=doubled or opening.text == r"\[")

    def _add(self, at: Place, *ending: str, displayed: bool) -> None:
        lead = written(self.texts[max(self.sentence, self.position - 600) : self.position])
        if (end := self._end(ending, displayed=displayed)) is None:
            self.paper.notes.append(f"{at}: A formula does not end, and was left out.")
            return
        tokens = [self.pending.pop() for _ in range(end + len(ending) - self.position)]
        tokens = tokens[: -len(ending)]
        inner = self.open[-1] if self.open else _Open("", None, False, 0)
        trail = written(self.texts[self.position : self.position + 80])
        math = Math(tokens, at, displayed, inner.owner, inner.is_proof, self.section, lead, trail)
        self.paper.maths.append(math)
        if text_of(tokens[-3:]).endswith("."):
            self.sentence = self.position

    def _end(self, ending: tuple[str, ...], *, displayed: bool) -> int | None:
        """Where the formula ends. One in a line of text cannot go past its paragraph."""
        depth, texts = 0, self.texts
        for at in range(self.position, min(self.position + limits.CHARACTERS, len(texts))):
            if texts[at] == ending[0] and depth <= 0 and (*texts[at : at + len(ending)],) == ending:
                return at
            if texts[at] in _LEVELS or (texts[at] == PARAGRAPH and not displayed):
                break
            depth += (texts[at] == "{") - (texts[at] == "}")
        return None

r"""A project's text, with its files put in place and its macros expanded.

This is a small part of TeX, and can only rewrite tokens. A command that it does not know, such as
`\write18`, stays as it is. Definitions are global, and a test that it does not know is false.
"""

import operator
import re
from collections.abc import Callable
from itertools import islice
from pathlib import Path

from theorycheck.core.errors import LimitError, shown
from theorycheck.tex import macros
from theorycheck.tex.macros import NO_VALUE, READERS, STANDARD, TRUE, Macro, Primitive
from theorycheck.tex.sources import Place, Project, Token
from theorycheck.tex.stream import Stream, Tokens, text_of

KINDS = (
    "theorem", "lemma", "proposition", "corollary", "claim", "fact", "observation", "conjecture",
    "assumption", "condition", "hypothesis", "definition", "remark", "example",
)  # fmt: skip
_ADDED = 1_000_000
"""The tokens that macros may add, besides ten for each character of the source."""
_FILES_DEEP = 30
_END_OF_FILE = "\\end of file"
# A journal's style defines these anew, for their looks.
_STRUCTURE = re.compile(
    r"\\(begin|end|label|(eq|auto|[cC])?ref|item|(sub)*section|chapter|paragraph|input|include|par"
    r"|(new|declare)theorem|(end)?proof|maketitle|footnote|normalsize|small|tag|[][(),;:! \\])"
)
_TAKES_BRACES = re.compile(
    r"\\if(f|thenelse|toggle|bool|boolexpr|blank|(not)?(str|def|cs)(empty|equal|void|def|undef)?)"
)
_COMPARISONS = {"=": operator.eq, "<": operator.lt, ">": operator.gt}


class Expander(Stream):
    def __init__(self, main: Path) -> None:
        self.project = Project(main)
        super().__init__(self.project.read(main))
        self.macros, self.flags = dict(STANDARD), {r"\iftrue": True, r"\ifmmode": True}
        self.environments: dict[str, tuple[Macro, Macro]] = {}
        self.kinds = {kind + star: kind for kind in KINDS for star in ("", "*")}
        """What each theorem-like environment is called in print."""
        self.notes: list[str] = []
        self.title, self._added, self._depth, self._packages = "", 0, 0, set[Path]()
        self._commands: dict[str, Callable[[Token], None]] = {
            **dict.fromkeys(READERS, self._define),
            **dict.fromkeys((r"\newenvironment", r"\renewenvironment"), self._new_environment),
            **dict.fromkeys((r"\input", r"\include", r"\subfile"), self._input),
            **dict.fromkeys((r"\import", r"\subimport"), self._input),
            **dict.fromkeys((r"\usepackage", r"\RequirePackage", r"\documentclass"), self._package),
            **dict.fromkeys((r"\newtheorem", r"\spnewtheorem", r"\newmdtheoremenv"), self._theorem),
            **dict.fromkeys((r"\newtcbtheorem", r"\declaretheorem"), self._theorem),
            **dict.fromkeys((r"\ifthenelse", r"\@ifstar", r"\IfBooleanTF"), self._choose),
            **dict.fromkeys((r"\IfNoValueTF", r"\IfValueTF", r"\iftoggle"), self._choose),
            **dict.fromkeys((r"\toggletrue", r"\togglefalse", r"\setboolean"), self._toggle),
            r"\let": self._let,
            r"\newif": lambda _: self.flags.update({self.word(): False}),
            r"\else": lambda _: self._skip(r"\fi"),
            r"\fi": lambda _: None,
            r"\expandafter": self._expand_after,
            r"\csname": self._csname,
            r"\endinput": lambda _: self._leave_file(),
            _END_OF_FILE: self._end_of_file,
            **dict.fromkeys((r"\title", r"\icmltitle"), self._title),
        }

    def document(self) -> Tokens:
        r"""What lies between `\begin{document}` and its end, or all of a file without those."""
        shown: Tokens = []
        while self.pending:
            token = self.pending.pop()
            if token.text[0] != "\\":
                shown.append(token)
            elif token.text not in (r"\begin", r"\end"):
                shown += [] if self._expand(token) else [token]
            elif (name := text_of(given := self.argument())) in self.environments:
                self._apply(self.environments[name][token.text == r"\end"], token)
            elif name != "document":
                shown += [token, Token("{", token.place), *given, Token("}", token.place)]
            elif token.text == r"\end":
                self._leave_file()
            elif not self._depth:
                shown.clear()
        return shown

    def _expand(self, token: Token) -> bool:
        """Carry out a command, if it is one that we know."""
        text = token.text
        if text in self.macros and not isinstance(text, Primitive):
            self._apply(self.macros[text], token)
        elif text in self._commands:
            self._commands[text](token)
        elif self._is_test(text):
            if not self._test(text):
                self._skip(r"\else", r"\fi")
        elif (flag := re.fullmatch(r"\\(.+)(true|false)", text)) and rf"\if{flag[1]}" in self.flags:
            self.flags[rf"\if{flag[1]}"] = flag[2] == "true"
        else:
            return False
        return True

    def _apply(self, macro: Macro, token: Token) -> None:
        left = _ADDED + 10 * self.project.size - self._added
        self.push(result := list(islice(macro.applied(self, token.place), left)))
        self._added += len(result) + 2
        if len(result) + 2 >= left:
            raise LimitError(
                f"{token.place}: {shown(token.text)} does not stop expanding: macros have added "
                f"more than the limit of {self._added // 1000 * 1000:,} pieces of text."
            )

    def _define(self, command: Token) -> None:
        self.take("*")
        name = self.word()
        macro = READERS[command.text](self)
        is_kept = command.text.lower().startswith(r"\provide") and name not in STANDARD
        if command.text in (r"\edef", r"\xdef") and macro and name in macro.body:
            return  # it adds to its old text, which would here be a circle
        if macro and not (is_kept and name in self.macros):
            self._set(name, macro)

    def _set(self, name: str, macro: Macro) -> None:
        # A style's own machinery relies on more of TeX than this has.
        is_internal = any("@" in t and t[0] == "\\" and t != r"\@ifstar" for t in macro.body)
        if is_internal and name not in STANDARD:
            self.macros.pop(name, None)
        elif not (is_internal or _STRUCTURE.fullmatch(name) or name in self._commands):
            self.macros[name] = macro

    def _let(self, _: Token) -> None:
        name = text_of(self.one())
        self.take("=")
        other = text_of(self.one())
        if other in (r"\iftrue", r"\iffalse"):
            self.flags[name] = other == r"\iftrue"
        elif other in (r"\relax", r"\undefined", ""):
            self.macros.pop(name, None)
        else:
            self._set(name, self.macros.get(other, Macro((Primitive(other),))))

    def _new_environment(self, _: Token) -> None:
        self.take("*")
        name, opening = self.word(), macros.by_newcommand(self)
        closing = Macro(tuple(token.text for token in self.argument()))
        if r"\begin" in opening.body and name not in (*self.kinds, "proof"):
            self.environments[name] = opening, closing

    def _theorem(self, command: Token) -> None:
        self.take("*")
        options, name = text_of(self.optional()), self.word()
        options += text_of(self.optional())
        if command.text == r"\declaretheorem":
            given = re.search(r"\b(?:name|title) *= *([^,]+)", options)
            title = given[1] if given else name
        else:
            title = self.word()
        words = re.findall(r"(?<![\\\w])\w+", title.lower())
        self.kinds[name] = next((w for w in words if w in KINDS), " ".join(words) or name)

    def _input(self, command: Token) -> None:
        given = self.argument() if self.peek() == "{" else self._bare_name()
        given += self.argument() if command.text.endswith("import") else []
        name = text_of(self._expanded(given)).strip('"')
        if path := self.project.find(name, ".tex", command.place.file):
            self._enter(path, command.place)
        else:
            problem = "is no file inside the paper's folder, and was left out"
            self.notes.append(f"{command.place}: '{shown(name)}' {problem}.")

    def _bare_name(self) -> Tokens:
        found = self.one()
        while self.pending and self.pending[-1].text[0] not in " \\}":
            found.append(self.pending.pop())
        return found

    def _package(self, command: Token) -> None:
        self.optional()
        suffix = ".cls" if command.text == r"\documentclass" else ".sty"
        for name in reversed(self.word().split(",")):
            path = self.project.find(name.strip() + suffix, "")
            if path and path not in self._packages:
                self._packages.add(path)
                self._enter(path, command.place)

    def _enter(self, path: Path, at: Place) -> None:
        self._depth += 1
        if self._depth > _FILES_DEEP and path.suffix != ".sty":
            raise LimitError(f"{at}: Files are nested deeper than the limit of {_FILES_DEEP}.")
        self.push([*self.project.read(path), Token(" ", at), Token(_END_OF_FILE, at)])

    def _end_of_file(self, _: Token) -> None:
        self._depth -= 1

    def _title(self, _: Token) -> None:
        self.optional()
        self.title = text_of(self._expanded(self.argument())).replace("\\\\", " ")

    def _leave_file(self) -> None:
        while self.pending and self.pending[-1].text != _END_OF_FILE:
            self.pending.pop()

    def _expanded(self, tokens: Tokens) -> Tokens:
        """These alone, with the macros in them expanded."""
        outer, self.pending, found = self.pending, tokens[::-1], []
        while self.pending:
            if (token := self.pending.pop()).text in self.macros:
                self._apply(self.macros[token.text], token)
            else:
                found.append(token)
        self.pending = outer
        return found

    def _expand_after(self, _: Token) -> None:
        first, second = self.one(), self.one()
        if second and (second[0].text == r"\expandafter" or not self._expand(second[0])):
            self.push(second)
        self.push(first)

    def _csname(self, token: Token) -> None:
        name = text_of(self._expanded(self.until(r"\endcsname")))
        self.push([Token("\\" + name.replace("\\", ""), token.place)] if name else [])

    def _is_test(self, text: str) -> bool:
        is_other = text in self.macros or _TAKES_BRACES.fullmatch(text)
        return text in self.flags or (text.startswith(r"\if") and not is_other)

    def _test(self, text: str) -> bool:
        if text == r"\ifx":
            one, other = (text_of(self.one()) for _ in range(2))
            return self._meaning(one) == self._meaning(other)
        if text in (r"\ifdefined", r"\ifdef"):
            return self.word() in self.macros
        if text == r"\ifnum":
            left, compare = self._number(), _COMPARISONS.get(self.word())
            return bool(compare and compare(left, self._number()))
        return self.flags.get(text, False)

    def _meaning(self, text: str) -> Macro | str:
        undefined = text[:1] == "\\" and text not in (r"\relax", r"\empty")
        return self.macros.get(text, "" if undefined else text)

    def _number(self) -> int:
        self.push(self._expanded(self.one()))
        if not (found := macros.digits(self)):
            self.one()  # a counter, which we take to be 0
        return int(found[:18] or 0)

    def _skip(self, *stops: str) -> None:
        """Pass over a branch, but never beyond the end of its file."""
        depth = 0
        while self.pending and self.pending[-1].text != _END_OF_FILE:
            text = self.pending.pop().text
            if text in stops and not depth:
                return
            if text == r"\newif":
                self.one()
            depth += self._is_test(text) - (text == r"\fi")

    def _choose(self, command: Token) -> None:
        asked = [] if command.text == r"\@ifstar" else self._expanded(self.argument())
        branches, test = (self.argument(), self.argument()), text_of(asked)
        same = re.fullmatch(r"\\equal *\{(.*)\} *\{\1\}|\\isempty *\{ *\}", test[:1000])
        truths = {
            r"\IfBooleanTF": test == TRUE,
            r"\IfNoValueTF": test == NO_VALUE,
            r"\IfValueTF": test != NO_VALUE,
        }
        flag = self.flags.get(r"\if" + test.removeprefix(r"\boolean").strip("{ }"), bool(same))
        starred = command.text == r"\@ifstar" and self.take("*")
        self.push(branches[not (starred or truths.get(command.text, flag))])

    def _toggle(self, command: Token) -> None:
        name = self.word()
        value = self.word() if command.text == r"\setboolean" else command.text
        self.flags[rf"\if{name}"] = value.endswith("true")

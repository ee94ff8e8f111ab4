"""Files, macros and statements."""

from pathlib import Path

import pytest

import theorycheck as tc


@pytest.mark.parametrize(
    ("preamble", "use"),
    [
        (r"\newcommand{\sq}[1]{#1^2}", r"\sq{x}"),
        (r"\newcommand*\pw[2][2]{#2^{#1}}", r"\pw x"),
        (r"\newcommand\pw[2][3]{#2^{#1}}", r"\pw[2]{x}"),
        (r"\def\pw#1,#2;{#1^#2}", r"\pw x,2;"),
        (r"\def\a{x}\let\b\a\def\a{y}", r"\b^2"),
        (r"\def\a{x}\providecommand{\a}{y}", r"\a^2"),
        (r"\def\make#1{\def#1##1{##1^2}}\make\sq", r"\sq x"),
        (r"\newif\iflong\longtrue\iflong\def\a{x}\else\def\a{y}\fi", r"\a^2"),
        (r"\def\v{0}\ifnum\v=1 \def\a{y}\else\iftrue\def\a{x}\fi\fi", r"\a^2"),
        (r"\newcommand{\a}[1][]{\ifthenelse{\equal{#1}{}}{x}{y}}", r"\a^2"),
        (r"\NewDocumentCommand{\a}{s O{2} m}{\IfBooleanTF{#1}{#3}{y}^#2}", r"\a*{x}"),
        (r"\DeclarePairedDelimiter\pr{(}{)}", r"\pr*{x}^2"),
        (r"\DeclarePairedDelimiterX\pr[2]{(}{)}{#1^#2}", r"\pr[\big]{x}{2}"),
        (r"\makeatletter\def\a{\@ifstar{x}{y}}\makeatother", r"\a*^2"),
        (r"\newcommand{\a}{\ensuremath{x}\xspace}", r"\a^2"),
        (
            r"\def\each#1{\ifx\each#1\else\one{#1}\expandafter\each\fi}"
            r"\def\one#1{\expandafter\def\csname sq#1\endcsname{#1^2}}\each wxy\each",
            r"\sqx",
        ),
    ],
)
def test_a_macro_is_expanded(preamble, use, formulas):
    text = rf"{preamble}\begin{{document}}\[ {use} \ge 0 \]\end{{document}}"
    assert formulas(text) == ["x^2 >= 0"]


def test_what_is_not_typeset_is_not_read(formulas):
    text = r"""\newcommand{\al}[1]{\begin{align}#1\end{align}}
    \let\oldle\le \renewcommand{\le}{\oldle} \newenvironment{eq}{\begin{equation}}{\end{equation}}
    \begin{document} 50\% \al{a \le 1} % \[ b \le 1 \]
    \iffalse \[ c \le 1 \] \fi \verb|\[ d \le 1 \]| \begin{comment} $$e \le 1$$ \end{comment}
    \begin{eq} g \le 1 \end{eq} $$h \le 1$$ \end{document} \[ k \le 1 \]"""
    assert formulas(text) == ["a <= 1", "g <= 1", "h <= 1"]


PAPER = r"""\documentclass{article}\usepackage{ours}\title{On $x$}
\begin{document}
\begin{ass}[Small steps]\label{a:step} $\eta \le 1$. \end{ass}
\input{parts/lemmas}
\begin{thm}[Main, {[1]}] \label{t:main} Under \cref{a:step}, \[ \eta^2 \le 1 \] \end{thm}
\begin{lem} Words. \end{lem}
\begin{remark} Words. \end{remark}
\begin{proof}[Proof of \see{t:main}] By \Cref{l:one,l:two} and \eqref{e:inner}. \end{proof}
\section{Proof of Lemma~\ref{l:two}} Use \ref{l:one}, as \ref{t:main} will. \[ 0 \le b^2 \]
\section{Other} \[ c \le d \]
\end{document}"""
STYLE = r"""\newtheorem{thm}{Theorem}[section] \newtheorem{lem}[thm]{Lemma} % caf\xe9
\declaretheorem[name=Assumption]{ass} \newcommand{\see}[1]{\hyperref[#1]{Theorem~\ref*{#1}}}"""
LEMMAS = r"""
\begin{lem}\begin{equation}\label{e:inner} a \le a + 1 \end{equation}\label{l:one}\end{lem}
\begin{restatable}[Two]{lem}{again}\label{l:two} Then $b \le b$. \end{restatable}"""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "latin-1"])
def test_statements_come_with_their_places_and_what_they_use(encoding, imported):
    Path("parts").mkdir()
    Path("ours.sty").write_bytes(STYLE.replace(r"\xe9", "é").encode(encoding))
    Path("parts/lemmas.tex").write_bytes(LEMMAS.replace("\n", "\r\n").encode(encoding))
    result, draft = imported(PAPER)
    keys = ("label", "kind", "file", "line", "uses")
    assert [tuple(statement[key] for key in keys) for statement in result.statements] == [
        ("a:step", "assumption", "main.tex", 3, []),
        ("l:one", "lemma", "parts/lemmas.tex", 2, []),
        ("l:two", "lemma", "parts/lemmas.tex", 3, ["l:one", "t:main"]),
        ("t:main", "theorem", "main.tex", 5, ["a:step", "l:one", "l:two"]),
        (None, "lemma", "main.tex", 6, []),
        (None, "remark", "main.tex", 7, []),
    ]
    claims = draft["claims"]
    assert claims["l:two"]["uses"] == ["l:one", "l:two.1"]  # the circle is left out
    assert (claims["l:two"]["formula"], claims["l:two.1"]["formula"]) == ("b <= b", "0 <= b^2")
    assert (claims["t:main"]["assumes"], claims["main.1"]["formula"]) == (["a:step"], "c <= d")
    assert draft["assumptions"]["a:step"]["formula"] == ["eta <= 1"]
    assert result.formulas == {"total": 4, "read": 4, "in_full": 4, "doubted": 0}


def test_nothing_outside_the_folder_is_read_and_nothing_is_run(imported, tmp_path):
    (tmp_path / "secret.tex").write_text(r"\[ secret \le 1 \]")
    (tmp_path / "secret.sty").write_text(r"\def\a{2}")
    Path("link.tex").symlink_to(tmp_path / "secret.tex")
    names = ("../secret", tmp_path / "secret.tex", "link", "|touch ran")
    text = "".join(rf"\input{{{name}}}" for name in names) + r"\import{../}{secret}"
    text += r"\def\a{1}\usepackage{../secret}\immediate\write18{touch ran} \[ x \le \a \]"
    result, draft = imported(text)
    assert [claim["formula"] for claim in draft["claims"].values()] == ["x <= 1"]
    assert (len(result.notes), Path("ran").exists()) == (5, False)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (r"\def\a{\a}\a", r"main.tex:1: \\a does not stop"),
        ("\n" + r"\def\a#1{\a{#1#1}}\a x", r"main.tex:2: \\a does not stop"),
        (r"\input{main}", "nested deeper than the limit"),
        (r"\begin{lemma}" * 200, "have not ended"),
        ("Only words.", "no statement and no displayed relation"),
        (" ", "empty"),
    ],
)
def test_a_bad_project_is_refused_and_leaves_no_draft(text, message, imported):
    with pytest.raises(tc.InputError, match=message):
        imported(text)
    assert not Path("draft").exists()


def test_a_tex_file_given_as_a_theory_is_sent_to_import(cli):
    Path("main.tex").write_text(r"\[ x \le 1 \]")
    assert "`theorycheck import`" in cli("verify", "--theory", "main.tex").err


def test_a_proof_finds_its_statement_however_it_is_set(imported):
    result, _ = imported(
        r"""\begin{lemma}\label{a} A. \end{lemma} \begin{lemma}\label{b} B. \end{lemma}
        \paragraph{Proof.} By \ref{a}. \qed Next comes \ref{d}.
        \begin{restatable}{theorem}{main}\label{c} C. \end{restatable}
        \begin{theorem}\label{d} D. \end{theorem} \noindent{\bf Proof:} See \ref{c}.
        \begin{theorem}\label{e} E. \end{theorem}
        \section{Proofs} \main* \begin{proof} By \Crefrange{a}{b}. \end{proof}"""
    )
    assert [s["uses"] for s in result.statements] == [[], ["a"], ["a", "b"], ["c"], []]

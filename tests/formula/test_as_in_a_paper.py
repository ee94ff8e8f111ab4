"""Formulas with the labels, braces and lines that they have in a paper's source."""

import pytest

import theorycheck as tc
from theorycheck.formula.printing import to_text
from theorycheck.theory.claims import load_claims

SYMBOLS = {
    **{name: {} for name in ("eta", "L", "x", "α", r"\beta")},
    "n": {"type": "integer"},
    "u": {"type": "vector"},
}


def read(formula, **more):
    claims = {"c": {"formula": formula, **more}}
    theory = tc.load_theory({"symbols": SYMBOLS, "claims": claims})
    return " and ".join(map(to_text, load_claims(theory).printed("c").goals))


@pytest.mark.parametrize(
    ("typed", "plain"),
    [
        (r"\eta \le 1/L \label{eq:a_{b}} \nonumber", "eta <= 1/L"),
        (r"\underbrace{x + L}_{(I) \le 0} - \overbrace{n}^2 \le 1 \tag*{x}", "x + L - n <= 1"),
        (r"x \overset{(a)}{\le} 1 \stackrel{\text{by 2}}= {\color{red} L}", "x <= 1 and 1 == L"),
        (r"x &\le 1 \\ &= L \\ &\quad - n.", "x <= 1 and 1 == L - n"),
        (r"x &\le 1 + \\ & L", "x <= 1 + L"),
        (r"\begin{align*} x &\le 1, \\ L &\le 2 \\ \end{align*}", "x <= 1 and L <= 2"),
        (r"\begin{eqnarray} x &\le& 1 \end{eqnarray}", "x <= 1"),
        (r"\alpha, \beta > 0", "alpha > 0 and beta > 0"),
        (r"α, β \in (0, 1]", "0 < alpha and alpha <= 1 and 0 < beta and beta <= 1"),
        (r"x \le n, \quad \forall n", "x <= n"),
        (r"\forall n: x \le n", "x <= n"),
        (r"1 < x < \infty", "1 < x"),
        (r"x \in [1, \infty)", "1 <= x"),
        (r"x \in (-\infty, 2]", "x <= 2"),
        (r"\log x < \infty", "log(x) == log(x)"),
        (r"10\,000 \le n \le 1{,}250{,}000", "10000 <= n and n <= 1250000"),
        (r"\abs{\abs{x} - 1}^2 \le \norm{u}", "abs(abs(x) - 1)^2 <= norm(u)"),
    ],
)
def test_it_is_read(typed, plain):
    assert read(typed) == plain


@pytest.mark.parametrize(
    "typed",
    [
        r"x &\le 1 \\ -L &\le 2",
        r"x &\le 1 & L &\le 2 \\ n &= 1",
        r"0 < \alpha, \beta < 1",
        r"1,5 < x",
        r"\overset{\circ}{x} \le 1",
        r"x \overset{d}{=} 1",
        r"x \le 1{,}5",
        r"x > \infty",
    ],
)
def test_what_could_mean_something_else_is_refused(typed):
    with pytest.raises(tc.InputError):
        read(typed)


def test_a_quantifier_is_dropped_only_where_it_adds_nothing():
    with pytest.raises(tc.InputError, match="declared symbol is no index"):
        read("x <= 1", when=r"x \le n \quad \forall n")
    family = {"index": "t in 1..n", "where": r"g_t \le 1, \forall t"}
    theory = tc.load_theory({"symbols": SYMBOLS | {"g": family}})
    assert to_text(theory.symbols["g"].domain[1]) == "all(g[t] <= 1 for t in 1..n)"


def test_a_symbols_key_may_be_its_spelling():
    theory = tc.load_theory({"symbols": {"μ": {}, r"\hat{x}": {}, "x^*": {"type": "real"}}})
    assert theory.spellings == {"mu": r"\mu", "x_hat": r"\hat{x}", "x_star": "x^{*}"}

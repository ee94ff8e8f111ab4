"""Displays, each beside the plain text that it must mean."""

import pytest


@pytest.mark.parametrize(
    ("display", "plain"),
    [
        (
            r"a &= b \\ &\le c \\ &\quad - d \label{e}\\ &< 1.",
            ["a == b", "b <= c - d", "c - d < 1"],
        ),
        (r"& a + b \\ \le{}& c && \text{(by $b = 0$)} \\ ={}& d", ["a + b <= c", "c == d"]),
        (r"a &< 1, & b &< 2 \\ -c &< 3", ["a < 1", "b < 2", "-c < 3"]),
        (r"a < 1 \quad\text{and}\quad b < 2", ["a < 1", "b < 2"]),
        (r"a &< \left(b + \right. \\ &\left. c\right) d", ["a < (b + c)*d"]),
        (r"\underbrace{a}_{\le 1} \overset{(i)}{\le} \tfrac12 {b \over c}", ["a <= 1/2*(b/c)"]),
        (r"|a||b| \le \big|\,||u|| - 1\big|", ["abs(a)*abs(b) <= abs(norm(u) - 1)"]),
        (r"x^\top A x \le \|A\|_2 \|x\|^2", ["dot(x, A @ x) <= opnorm(A)*norm(x)^2"]),
        (r"\nabla f(x)^T(y - x) \le f(y)", ["dot(grad(f, x), y - x) <= f(y)"]),
        (r"\|w^{t+1} - w^*\| \le \|w^{(0)}\|", ["norm(w[t + 1] - w_star) <= norm(w_0)"]),
        (r"\sum_{t=1}^T g_t^2 + g_1 \le \beta_1", ["sum(g[t]^2 for t in 1..T) + g[1] <= beta_1"]),
        (
            r"\sum_{i \in [n]} \sum_{j<i} a_{ij} > 0",
            ["sum(sum(a[i, j] for j in 1..i - 1) for i in 1..n) > 0"],
        ),
        (
            r"(I - \eta A)^2 \preceq I",
            ["psd(identity(A) - (identity(A) - eta*A) @ (identity(A) - eta*A))"],
        ),
        (
            r"e^{-x} \le \sqrt[3]{n!} + \binom nk",
            ["exp(-x) <= factorial(n)^(1/3) + binomial(n, k)"],
        ),
        (r"\Delta x \le \hat\theta' + 1", ["x_Delta <= theta_hat_prime + 1"]),
        (r"E[X^2] \ge 2E[X]^2 + KL(p, q)", ["E_X_2 >= 2*E_X_2_real + KL_p_q"]),
        (r"\underset{j}{\text{max}}\, a_j \le ln(b)", ["max(a[j] for j in 1..n_j) <= log(b)"]),
        (r"\sum_{i<j}^n a_j \not= 0", ["sum(sum(a[j] for j in 1..n if j > i) for i in 1..n) != 0"]),
        (r"a \le b + O(1/n)", ["a - b <~ 1/n"]),
    ],
)
def test_each_link_is_a_step(display, plain, formulas):
    assert formulas(rf"\begin{{align}} {display} \end{{align}}") == plain


@pytest.mark.parametrize(
    ("display", "why"),
    [
        (r"a \not\le b", "exact meaning"),
        (r"a \approx b", "exact meaning"),
        (r"X \overset{d}{=} Y", "exact meaning"),
        (r"a \le \tilde O(n)", "Asymptotic"),
        (r"a \le 1/2n", "a/bc"),
        (r"a \le \log 2n", "inside the function"),
        (r"a \le \prod_{i=1}^n b_i c", "inside the range"),
        (r"a \le 10,000", "a list"),
        (r"a = b \pm c", "two cases"),
        (r"S = \{x : x > 0\}", "a set"),
        (r"a \le \unknown{b}", r"\unknown"),
        (r"\|x\| \le x", "No types"),
        (r"\mathbb{E}[X] \le \sup_{f \in F} f(x)", "Nothing is left"),
        (r"2a = \left. g(t) \right|_{t=0} - b", "closes no bracket"),
        (r"a \le b) + c", "closes no bracket"),
    ],
)
def test_what_is_not_read_stays_with_its_latex_and_the_reason(display, why, imported):
    result, draft = imported(rf"\[ {display} \]")
    (claim,) = draft["claims"].values()
    assert ("formula" in claim, result.formulas["read"], result.formulas["total"]) == (False, 0, 1)
    assert why in claim["undecidable"]
    assert claim["latex"][0] == display[0]


@pytest.mark.parametrize(
    ("display", "doubt"),
    [
        (r"a \le b, \quad \forall b > 1", r"\forall b > 1"),
        (r"a \le b \quad\text{w.p. } 1 - \delta", r"1 - \delta"),
        (r"a \le L(x + y)", "read as a product"),
        (r"a \le \theta^t", "read as a power"),
        (r"\|x\| \le \sum_{i=1}^n x_i", "not tied together"),
        (r"u = v + w", "which is a guess"),
    ],
)
def test_a_guess_is_written_down(display, doubt, imported):
    (claim,) = imported(rf"\[ {display} \]")[1]["claims"].values()
    assert doubt in " ".join(claim["doubts"])


def test_a_term_is_one_value_for_each_index_in_force(imported):
    _, draft = imported(
        r"\[ \sum_{t=1}^T \mathbb{E}[X_t] - \mathbb{E}[X_t] \le c - \max_{x \in S} h + c \]"
    )
    (claim,) = draft["claims"].values()
    terms = {
        s["latex"]: "index" in s for s in draft["symbols"].values() if "term" in s.get("about", "")
    }
    assert claim["formula"].count("[t]") == 1
    assert sum("index" in symbol for symbol in draft["symbols"].values()) == 1
    assert r"\left[c-\max_{x\in S}h+c\right]" in terms  # the last c may be inside the maximum


def test_the_nearest_evidence_gives_each_type(imported):
    text = r"""\section{A} Let $x, g \in \mathbb{R}^d$ and $A \in \mathbb{R}^{d \times d}$.
    \[ y = x - \eta A g \] \section{B} For $x \in \mathbb{R}$, \[ z = x + x \]"""
    _, draft = imported(text)
    assert [c["formula"] for c in draft["claims"].values()] == [
        "y == x - eta*(A @ g)",
        "z == x_real + x_real",
    ]
    types = {name: symbol["type"] for name, symbol in draft["symbols"].items()}
    assert (types["y"], types["eta"], types["z"]) == ("vector", "real", "real")


def test_guards_say_where_a_formula_has_a_value(imported):
    display = r"\frac{\log a}{2bc^2} \le \sqrt{\|u\| + 1} \sum_{s=0}^t (x_{s+1} - x_{t-2})/w_s"
    (claim,) = imported(rf"\[ {display} \]")[1]["claims"].values()
    assert set(claim["when"]) == {
        "a > 0", "b != 0", "c != 0", "t - 2 >= 0", "t + 1 <= last",
        "all(w[s] != 0 for s in 0..t)",
    }  # fmt: skip


@pytest.mark.parametrize(
    "words",
    [
        r"Let $P, Q \in \mathbb{S}^d_+$.",
        "Let $P, Q$ be two symmetric matrices.",
        "The matrices $P, Q$ obey",
    ],
)
def test_matrices_are_known_by_how_they_are_introduced(words, formulas):
    assert formulas(rf"{words} \[ PQ = QP \]") == ["P @ Q == Q @ P"]


@pytest.mark.parametrize(
    ("text", "doubt"),
    [
        (r"Let $\|\cdot\|$ be any norm. \[ \|u + v\| \le 1 \]", "Euclidean"),
        (
            r"Let $R$ be a $k \times n$ matrix. \begin{remark}\[ Rx \le c \]\end{remark}",
            "something else",
        ),
        (r"\begin{lemma} If \[ a > 0 \] then \[ 2a > a \] \end{lemma}", "belongs under `when`"),
        (r"\[ \max_j |c_j| \le c_n \]", "j is taken to run from 1 to"),
        (r"\[ \|w\| \le \sum_{i=1}^n \|w_i\| \]", "not as an entry"),
        (
            r"Let $A \in \mathbb{R}^{d \times d}$. \section{b} \[ A > 1 \] \[ y = Ax \]",
            "a matrix elsewhere",
        ),
        (r"Let $u, h \in \mathbb{R}^n$. \[ H(u) h = -G(u) \]", "H(…) is read as a number, which"),
        (r"Let $c \in \mathbb{R}^k, B \in \mathbb{R}^{k \times n}$. \[ Bu = c \]", "be square"),
        (
            r"\[ 2 \psi = \begin{pmatrix} a \\ b \end{pmatrix} \]",
            "end{pmatrix} is read as a number, which is a guess",
        ),
        (r"\[ \|r\| \le 1 \] \[ r - \mu \kappa = 0 \]", "is read as a vector, which"),
        (r"\[ \nabla_u g - \nabla_u h = [a_i]_{i=1}^k \]", "[a_{i}]_{i=1}^{k} is read as a vector"),
        (
            r"\[ \nabla_z L = h'(z) \] \[ a h'(u) = b \]",
            "h^{\\\\prime}(…) is read as a vector, which is a guess",
        ),
        (r"\[ a = \sum_{k=0}^t c_k \] \[ b = \sum_k h_k \]", "k is taken to run from 1 to t"),
        (r"\[ b = \sum_{j,k} h_{jk} \]", "k is taken to run from 1 to n"),
        (r"\[ \sum_{t=0}^T h_t(u) = h_0(u) + c \]", "h(…) is used in several ways"),
        (r"\[ \|\nabla h_w(u)\| \le 1 \]", "is not taken in w"),
        (r"\[ \|\nabla J(h_w)\| \le 1 \]", "is not taken in w"),
        (
            r"\begin{lemma} \[ a \le 2g(i, c) \] \[ b \le \sum_{i=1}^r g(i, c) \] \end{lemma}",
            "g(i,c) is used in several ways",
        ),
        (r"\[ \|u\| \le 1 \] \[ v = u/2 = u^3 \]", "in the same display"),
        (r"\[ \arg\min_u J(u, b) = u^2 + b u \]", "u is bound on the left"),
    ],
)
def test_the_words_around_a_display_can_cast_doubt_on_it(text, doubt, imported):
    assert doubt in str(imported(text)[1]["claims"])


@pytest.mark.parametrize(
    ("text", "formula"),
    [
        (r"Let $u \in \mathbb{R}^n, B \in \mathbb{R}^{n \times n}$. \[ Bu = c \]", "B @ u == c"),
        (r"Let $u \in \mathbb{R}^n$ and $a \in \mathbb{R}$. \[ v = a u \]", "v == a*u"),
    ],
)
def test_a_type_that_follows_from_the_declarations_is_not_doubted(text, formula, imported):
    (claim,) = imported(text)[1]["claims"].values()
    assert (claim["formula"], claim.get("doubts")) == (formula, None)


def test_a_bracket_that_only_holds_a_base_is_no_argument(formulas):
    text = r"Let $u^{(i)} \in \mathbb{R}^d$. \[ B = u^{(i)} (u^{(i)})^\top \]"
    assert formulas(text) == ["B == outer(u[i], u[i])"]


def test_the_entries_of_a_matrix_are_numbers(formulas):
    assert formulas(r"The matrix $B$ has \[ B_{ij} c = c B_{ji} \]") == ["B[i, j]*c == c*B[j, i]"]


@pytest.mark.parametrize("operand", [r"\mathbb{E}[h(u, w)]", r"\mathbb{E}\, h(u, w)", "F[u + w]"])
def test_a_gradient_is_no_factor(operand, formulas):
    (formula,) = formulas(rf"\[ v + w = 2 \nabla {operand} \]")
    assert formula.count("*") == 1

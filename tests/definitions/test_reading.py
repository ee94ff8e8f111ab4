import pytest

import theorycheck as tc
from theorycheck.formula.printing import to_text
from theorycheck.theory.claims import load_claims
from theorycheck.theory.construction import construction_of, scripts_of


def in_full(theory, name):
    (rule,) = construction_of(load_claims(theory)).signature.families[name]
    return f"{to_text(rule.head)} = {to_text(rule.body)}"


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("miss", "new[tau, i] = miss[tau, i]"),
        ("sum(miss for i in 1..n)", "new[tau] = sum(miss[tau, i] for i in 1..n)"),
        ("sum(miss[j]*a for j in 1..n)", "new[tau, i] = sum(miss[tau, j]*a[i] for j in 1..n)"),
        ("miss[tau + 1, 1]", "new[tau] = miss[tau + 1, 1]"),
        ("miss[1, tau + 1]", "new[tau] = miss[tau + 1, 1]"),
        ("miss[n]", "new[tau] = miss[tau, n]"),
        ("sum(a for a in 1..i)", "new[i] = sum(a for a in 1..i)"),
    ],
)
def test_indices_that_are_left_out_are_the_present_ones(centre, formula, expected):
    theory = centre(new=("twice =", f'new = "{formula}"\ntwice ='))
    assert in_full(theory, "new") == expected


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"x - eta*grad(risk, x)"', '"x[tau + 1] + 1"', "in a circle"),
        ('"x - eta*grad(risk, x)"', '"gap[tau + 1]"', "in a circle"),
        ('"x - eta*grad(risk, x)"', '"gap[tau + 2]"', "not plainly earlier"),
        ('"x - eta*grad(risk, x)"', '"x[2*tau]"', "not plainly earlier"),
        ('"x - eta*grad(risk, x)"', '"sum(x for tau in 0..tau + 2)"', "not plainly earlier"),
        ('"x[0]" = "0"', '"x[0]" = "gap"', "in a circle"),
        ('"x[0]" = "0"', "", "one for 0 and a step"),
        ('"x[tau + 1]"', '"x[i + 1]"', "the index that has no end"),
        ("twice =", "eta =", "declared twice"),
        ("twice =", "gap =", "declared twice"),
        ('"gap[0]"', '"gap"', "is `fixed`, and varies with tau"),
        ('"x - a"', '"a[i, j]"', "each once"),
        ('"x - a"', '"miss[i + tau]"', "circle"),
        ('"i j" = "1..n"', '"i j" = "1.."', "Write a range"),
        ('by = "gap x centre"', 'by = "gap x center"', "centre"),
        ('by = "gap x centre"', "by = 1", "an earlier step"),
        ('by = "gap x centre"', 'by = "gap.step"', "rest on each other"),
        ('== (1 - eta)*gap"', '<~ gap"', "cannot hide a constant"),
        ('lemmas."gap.step"', "lemmas.centre", "the name of something else"),
    ],
)
def test_a_fault_is_named(centre, old, new, message):
    with pytest.raises(tc.InputError, match=message):
        scripts_of(load_claims(centre(fault=(old, new))))


def test_a_claim_may_not_serve_the_lemma_that_proves_it(centre):
    more = """
    [claims]
    wrong = "gap > 1"
    [lemmas.back]
    formula = "gap > 1"
    by = "wrong"
    [proofs.wrong]
    by = "back"
    """
    with pytest.raises(tc.InputError, match="rest on each other"):
        scripts_of(load_claims(centre(more)))


def test_a_hidden_constant_may_not_depend_on_the_setting(centre):
    more = '[claims]\nsmall_gap = "n <~ gap^2 + 1"\n[proofs.small_gap]\nconstants = "n"'
    with pytest.raises(tc.InputError, match="cannot depend on n"):
        scripts_of(load_claims(centre(more)))

"""The shipped assumption lists of other papers, against answers worked out without the product."""

import math

import pytest

from theorycheck.theory import catalog, check, load_setting, load_theory
from theorycheck.theory.checking import holds_together

FIGURE_2 = {
    "n": 300, "d": 5000, "m": 400, "sigma": "sqrt(d^-1.2)", "eta": 0.15,
    "omega_init": "sqrt(0.01/(m*d))", "alpha": 0.1, "delta": 0.01,
}  # fmt: skip


def checked(theory, **values):
    return check(load_setting(values, theory=theory))


@pytest.mark.parametrize("name", catalog.shipped("theory"))
def test_every_shipped_theory_says_where_it_comes_from(name):
    theory = load_theory(name)
    assert theory.name == name and theory.title and theory.citation


@pytest.mark.parametrize(("p", "failing"), [(3000, ("A3.b",)), (92103, ("A3.b",)), (92104, ())])
def test_chatterji_and_long_need_a_dimension_past_92103(p, failing):
    result = checked("chatterji-long", n=100, p=p, mu=4, eta=0, delta=0.01)
    assert result.failing == failing
    assert result.outcome == ("fails" if failing else "holds")


@pytest.mark.parametrize(("p", "failing"), [(1381, ("A2.b",)), (1382, ())])
def test_the_smallest_dimension_of_frei_2022_is_1382(p, failing):
    rest = {"m": 16, "H": 1, "eta": 0, "alpha": 1e-7, "omega_init": 1e-10}
    result = checked("frei-2022", C=2, delta=0.01, n=10, mu=4, p=p, **rest)
    assert result.failing == failing
    assert result.outcome == ("fails" if failing else "holds")


@pytest.mark.parametrize(
    ("overlap", "largest"), [(0, 100 / (9 * math.log(300))), (30, 144 / 90), (48, None)]
)
def test_the_clusters_may_be_orthogonal_and_may_not_overlap_much(overlap, largest):
    values = {"n": 100, "d": 10**6, "k": 3, "mu_min": 12, "mu_max": 13, "delta": 0.01}
    ends = checked("frei-2023-clusters", overlap=overlap, **values).constants["C"]
    if largest is None:
        assert ends is None
    else:
        assert float(ends[1]) == pytest.approx(min(largest, 4 / math.log(60000) ** 0.5))


def test_no_constant_fits_figure_2_of_random_feature_amplification():
    result = checked("random-feature-amplification", **FIGURE_2)
    assert (result.outcome, result.failing, result.constants) == ("fails", (), {"C": None})
    assert "A7.a needs C ≥ 25" in result.notes[0]


@pytest.mark.parametrize(
    ("id", "inside", "outside"), [("A7", [25, 100], [24.99, 100.01]), ("A6", [3.16], [3.17])]
)
def test_the_ranges_that_clash_in_figure_2(id, inside, outside):
    for constant in inside + outside:
        setting = load_setting(FIGURE_2 | {"C": constant}, theory="random-feature-amplification")
        outcome = holds_together(setting, setting.theory.clauses_named(id))
        assert outcome == ("holds" if constant in inside else "fails")

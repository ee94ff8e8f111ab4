"""The paper's definitions, held against the engines, and its proofs against numbers."""

from collections import defaultdict
from fractions import Fraction
from functools import cache, reduce

import numpy as np
import pytest

import theorycheck as tc
from theorycheck.formula.tree import Comparison, Compound, Name
from theorycheck.models import Case
from theorycheck.models.constructed.tables import Table, aligned, pointwise
from theorycheck.models.constructed.values import Values
from theorycheck.papers.attention_backdoor.measuring import stages
from theorycheck.papers.attention_backdoor.measuring.cases import Shape, valid_values, with_step
from theorycheck.papers.attention_backdoor.measuring.defined import data_of
from theorycheck.papers.attention_backdoor.training import Parameters, summarize
from theorycheck.solver.scripts import keeping, sentences
from theorycheck.solver.scripts.library import Checked, Library
from theorycheck.theory.claims import load_claims

CLAIMS = load_claims(tc.load_theory())
SMALL = {"n": 8, "T": 5, "R": 2, "P": 2, "d": 300, "beta": "1/4", "steps": 30, "eta": 0.01}
# Each takes its own test samples, and its own direction for a gradient.
DIFFERENT = ("fresh_", "probe", "slope")


def measured(observation, block, name):
    for source in (block, observation.facts):
        try:
            return np.asarray(source("tokens", name))
        except KeyError:
            continue
    return None


@pytest.mark.parametrize(
    "changed",
    [{}, {"attack": "clean-label", "P": 1, "head_scale": 3}, {"engine": "dense", "seed": 5}],
    ids=str,
)
def test_the_engines_compute_what_the_definitions_say(changed):
    case = Case("run", tc.load_setting("fig4a", overrides=SMALL | changed))
    (fast,), plain = stages.observe_run(case, np.float64), stages._by_definitions(case, np.float64)
    (own,), (defined,), compared = fast.blocks, plain.blocks, 0
    for name in CLAIMS.measurements:
        found, expected = measured(fast, own, name), measured(plain, defined, name)
        if found is None or expected is None or name.startswith(DIFFERENT):
            continue
        if expected.ndim:  # The definitions go on to the test samples, and for one step more.
            expected = expected[: len(found) if found.ndim else 1, :, : SMALL["n"]]
        difference = np.abs(found - expected).max()
        assert difference <= 1e-8 * np.abs(expected).max() + 1e-15, name
        compared += 1
    assert compared > 80


@pytest.fixture(scope="module")
def library():
    return Library(CLAIMS, keeping.read(CLAIMS), seconds=0)


@pytest.mark.slow
def test_every_proof_has_its_certificates(library):
    assert {id: fault for id in library.scripts if (fault := library.of_id(id).fault)} == {}


def nearly(at, formula):
    """Its truth, up to rounding. A member outside its range is NaN, and contradicts nothing."""
    if isinstance(formula, Compound) and formula.function == "or":
        parts = [nearly(at, part) for part in formula.parts]
        return pointwise(lambda *truths: reduce(np.logical_or, truths), parts)
    if not isinstance(formula, Comparison):
        return at.truth(formula)
    sides = at.of(formula.smaller), at.of(formula.larger)
    axes, (x, y, *errors) = aligned([*sides, *(Table(s.radius, s.axes) for s in sides)])
    excess = abs(x - y) if formula.operator == "==" else x - y
    return Table(~(excess > sum(errors) + 1e-12 * (abs(x) + abs(y))), axes)


class Numbers:
    """A run of the definitions inside the assumptions, at which a sentence is true or not."""

    def __init__(self, library, attack):
        setting = tc.load_setting("in-regime-learnt", overrides={"attack": attack})
        drawn, self.construction = stages.drawn(Case("run", setting)), library.construction
        constants = next(iter(drawn.noise.readings().values()))
        data = data_of(Parameters.from_numbers(setting.numbers())) | constants
        numbers = setting.numbers() | {"Lip": drawn.bounds["Lip"][1]}
        run = Values(self.construction, numbers, data.__getitem__)
        self.window = run.with_errors.window(np.array([0, 1, 6]))

    def verdict(self, sentence):
        """True, False, or None if it has no point here, or needs what the data lacks."""
        try:
            with np.errstate(all="ignore"):
                found = [self._of(sentence.guards, formula) for formula in sentence.formulas]
        except (KeyError, tc.InputError):
            return None
        return None if found == [None] * len(found) else False not in found

    def _of(self, guards, formula):
        at = self.window.evaluator(self.construction.elision.free(formula, *guards))
        _, (true, *tests) = aligned([nearly(at, formula), *map(at.truth, guards)])
        where = reduce(np.logical_and, tests, np.True_)
        return bool((true | ~where).all()) if where.any() else None


@pytest.mark.parametrize(("attack", "least"), [("dirty-label", 380), ("clean-label", 225)])
@pytest.mark.slow
def test_every_step_of_every_proof_is_true_of_a_run(library, attack, least):
    """Hypotheses that contradicted each other would prove anything, true or not."""
    numbers = Numbers(library, attack)
    construction = library.construction

    @cache
    def is_met(id):
        if id in ("dirty-label", "clean-label"):
            return id == attack
        stated = library._cited(id, Checked())
        return all(numbers.verdict(sentence) is not False for sentence in stated)

    verdicts = defaultdict(list)
    for id, script in library.scripts.items():
        if script.event or not all(map(is_met, library.of_id(id).hypotheses)):
            continue
        for place, step in enumerate(script.steps, 1):
            for sentence in sentences.of_step(construction, CLAIMS.as_printed, step):
                verdicts[numbers.verdict(sentence)].append((id, place))
    assert not verdicts[False] and len(verdicts[True]) > least
    for id, setup in construction.setup.items():
        if not setup.given or is_met(setup.given):
            assert numbers.verdict(sentences.Sentence((), setup.conditions)) is not False, id


@pytest.mark.parametrize(
    ("T", "at_first", "at_last"),
    [(8, [1.5, 480, 0.48, 0.36], [4e-9, 6900, 0.026, 6e-11]), (32, [5.5, 3e3, 1.2, 2.8], None)],
)
def test_the_conditions_hold_up_to_t0_and_fail_later_as_the_manual_says(T, at_first, at_last):
    values = valid_values(Shape(T, T // 2, T // 4, 1.4), limit=True) | {"steps": 0}
    setting = with_step(values, 1)
    learnt = float(setting.value_of(Name("learnt")))
    for until, printed in ((learnt, at_first), (1e12, at_last))[: 1 + bool(at_last)]:
        found = summarize(setting.with_values({"until": until}))
        ratios = [found[f"condition_{k}"] for k in (2, 3, 4, 5)]
        assert ratios == pytest.approx(printed, rel=0.1, abs=0)


def test_a_shipped_setting_has_to_learn_its_backdoor():
    setting = tc.load_setting("in-regime-learnt")
    assert tc.check(setting).outcome is tc.Outcome.HOLDS
    assert tc.simulate(setting.with_values({"steps": 0})).accuracy["triggered"].value == 1
    assert tc.simulate(setting).accuracy["triggered"].value == 0


@pytest.mark.parametrize("stray", [0, 0.5])
def test_the_worst_noise_lies_on_the_edge_of_the_good_run(stray):
    corner = {"sides": [1, -1, 1, 1, 1, 1, -1], "stray": stray, "wider": [0.1, 0, 9]}
    setting = tc.load_setting("in-regime-learnt")
    noise = stages.drawn(Case("run", setting, {"noise": corner})).noise
    (constants,), log = noise.readings().values(), np.log(78 * 4 / 0.05)
    bounds = {
        "cross_max": constants["c1"] * np.sqrt(7.6e6) * log,
        "signal_max": 9 * 1e7 * np.sqrt(log),
        "norm_min": 0.9 * np.sqrt(7.6e6),
    }
    for name, bound in bounds.items():
        assert getattr(noise, name) == pytest.approx(bound, rel=1e-5), name
    assert noise.cross_max < bounds["cross_max"] and noise.signal_max < bounds["signal_max"]
    assert noise.norm_min > bounds["norm_min"]


def test_the_worst_test_noise_is_that_of_a_vector_on_the_edge_of_the_good_run():
    """Its products with single tokens are read off, and then those with the noise alone."""
    corner = {"sides": [1, -1, 1, 1, 1, 1, -1], "stray": 0.5, "wider": [0.1, 0, 9]}
    noise = stages.drawn(Case("run", tc.load_setting("in-regime-learnt"), {"noise": corner})).noise
    (constants,), data, log = noise.readings().values(), noise.data, np.log(78 * 4 / 0.05)
    products = noise.with_fresh(np.eye(data.noisy.size), (1, 1)).ravel()
    signal, noisy = data.signal.reshape(-1, 4), data.noisy.ravel()
    plain = noisy & ~signal.any(axis=1)
    assert abs(products[plain]) == pytest.approx(constants["c1"] * np.sqrt(7.6e6) * log, rel=1e-5)
    with_triggers = abs(products[~noisy]) / data.parameters.alpha
    assert with_triggers == pytest.approx(9 * 1e7 * np.sqrt(log), rel=1e-5)


def test_the_limit_engine_measures_a_long_test_sample_without_a_table_of_its_tokens():
    setting = with_step(valid_values(Shape(2000, 1000, 100, 1.01), limit=True), 1)
    noise = stages.drawn(Case("run", setting)).noise
    assert noise.fresh_cross_max == noise.cross_max == 0
    assert sum(products.size for products in noise._fresh) < 10 * 2000


def test_solve_meets_the_further_conditions_that_it_is_given():
    given = {"T": 4, "R": 3, "P": 1, "C": 1.01, "delta": 0.05}
    found = tc.solve(given, also=["400*learnt*hiss_max <= 1"]).to_json()["values"]
    n, d, mu = found["n"], found["d"], float(found["mu"])
    alpha, beta, log = float(found["alpha"]), float(Fraction(found["beta"])), np.log(4 * n / 0.05)
    noise = (5 * alpha * mu * np.sqrt(log) + 4 * np.sqrt(d * log) + 2 * d / n) / mu**2
    assert 400 * 9 * np.log(8) / (alpha**2 * beta / 16) ** 2 * noise <= 1
    assert tc.solve(given, also=["R < 2"]).to_json()["outcome"] == "infeasible"

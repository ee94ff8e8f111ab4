"""The kernel's normal forms, laws and rules, held against plain evaluation at drawn values."""

from collections import Counter
from functools import partial
from random import Random

import pytest
from referee import formulas, outcomes, recipes, statements, steps

from theorycheck.kernel.lemmas.laws import LAWS
from theorycheck.kernel.lemmas.rules import RULES


def tally(trial, count):
    return Counter(trial(Random(seed)) for seed in range(count))


@pytest.mark.parametrize(
    ("trial", "count", "least"),
    [
        (recipes.construction, 400, 250),
        (recipes.substitution, 400, 100),
        (recipes.enclosure, 300, 150),
        (recipes.derivative, 400, 100),
        (formulas.reading, 200, 40),
        (outcomes.expectation, 150, 100),
    ],
)
def test_a_normal_form_means_what_was_written(trial, count, least):
    assert tally(trial, count)["agreed"] >= least


@pytest.mark.parametrize("name", [name for name in LAWS if name not in outcomes.OF_CHANCE])
def test_each_law_is_true(name):
    assert tally(recipes.Instances(name).trial, 30)["true"] >= 10


@pytest.mark.parametrize("name", outcomes.OF_OUTCOMES)
def test_each_law_of_chance_is_true_at_every_outcome(name):
    assert tally(partial(outcomes.law, name), 40)["true"] >= 15


def test_what_is_averaged_was_true_at_every_outcome():
    assert tally(outcomes.average, 100)["true"] >= 20


@pytest.mark.parametrize("name", steps.STEPS)
def test_what_a_rule_accepts_is_true(name):
    assert tally(partial(steps.step, name), 100)["true"] >= 10


def test_every_rule_is_tried():
    repeating, tried_above = {"given", "suppose"}, {"law", "evaluate", "average"}
    assert RULES.keys() - steps.STEPS.keys() == repeating | tried_above


def test_a_small_lemma_that_is_proved_has_no_counterexample():
    found = tally(statements.lemma, 40)
    assert found["proved"] >= 5
    assert found["false"] >= 10

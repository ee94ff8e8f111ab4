import pytest

PREMISES = """
[premises]
large = "a >= 2"
[facts]
total = "y == running_sum(x)"
[claims]
first = { formula = "a > 0", assumes = ["large"] }
"""


@pytest.mark.parametrize(
    ("claim", "word"),
    [
        ('formula = "a >= 1"', "refuted"),
        ('formula = "a >= 1", uses = ["first"]', "proved"),  # by what it inherits
        ('formula = "1 <= x <= a", implies = "a >= 1"', "refuted"),
        ('formula = "1 <= x <= a", implies = "a >= 1", assumes = ["large"]', None),
        (
            'formula = "x*a >= 2*x", when = "x >= 0", assumes = ["large"], proof = []',
            "proved",
        ),
        ('formula = "x*a >= 2*x", assumes = ["large"], proof = []', "undecided"),
        # x = (−5, 1) breaks this at the second step, where the guard holds.
        (
            'formula = "y >= 0", when = "x >= 0", steps = "running_sum(x) >= 0", proof = ["total"]',
            "undecided",
        ),
    ],
)
def test_algebra_respects_every_premise_and_no_more(examine, claim, word):
    tester = examine(f"{PREMISES}it = {{ {claim} }}", None)
    verdict = tester.prove(tester.claims.printed("it"))
    assert (verdict and verdict.word) == word


@pytest.mark.parametrize(("bound", "word"), [("a", "follows"), ("y", "does not follow")])
def test_a_weighted_mean_borrows_only_the_bounds_that_are_fixed(examine, bound, word):
    text = f"""
    [measurements.mean_x]
    [scopes]
    near = {{}}
    far = {{ averages = {{ near = {{ x = "mean_x" }} }} }}
    [facts.each]
    over = "near"
    formula = "x <= {bound}"
    [claims.it]
    over = "far"
    formula = "mean_x <= {bound}"
    proof = ["each"]
    """
    tester = examine(text, None)
    verdict = tester.prove(tester.claims.printed("it"))
    assert verdict.word.startswith(word)
    assert ("scopes.averages" in verdict.trusts) == (word == "follows")

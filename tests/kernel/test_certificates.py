import json
from collections import Counter
from random import Random

import pytest
from referee.forgeries import PAIRS, PROBLEM, THEORY, certificate_of, forgery
from referee.worlds import goal_in

from theorycheck.kernel.lemmas import certificates
from theorycheck.kernel.lemmas.laws import LAWS
from theorycheck.kernel.lemmas.rules import RULES
from theorycheck.kernel.rules import InvalidProofError


@pytest.mark.parametrize("true", PAIRS)
def test_a_certificate_proves_its_own_statement_and_no_other(true):
    saved = json.loads(json.dumps(certificate_of(true)))
    assert not certificates.check(PROBLEM, goal_in(THEORY, true), saved).supposed
    with pytest.raises(InvalidProofError, match="something else"):
        certificates.check(PROBLEM, goal_in(THEORY, PAIRS[true]), saved)


def test_an_altered_certificate_proves_nothing_false():
    assert Counter(forgery(Random(seed)) for seed in range(150))["refused"] >= 120


def test_a_short_certificate_cannot_ask_for_endless_work():
    terms = [["symbol", "x"], ["+", [], ["1"], ["1", [0, "1"]]]]
    terms += [["+", [], ["1", [k, "1"], [k, "1"]]] for k in range(1, 40)]
    with pytest.raises(InvalidProofError, match="limit"):
        certificates.check(
            PROBLEM, goal_in(THEORY, "x > 0"), {"schema": 1, "terms": terms, "steps": []}
        )


def test_the_manual_lists_every_rule_and_law(request):
    page = (request.config.rootpath / "docs/internals/kernel.md").read_text("utf-8")
    assert [name for name in (*RULES, *LAWS) if f"`{name}`" not in page] == []

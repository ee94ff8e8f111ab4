"""One test for each form of each claim. A known erratum must still be refuted."""

from theorycheck.testing import claim_tests

test_claim = claim_tests("attention-backdoor")

"""One test for each form of each claim. A known erratum must still be refuted."""

import pytest

from theorycheck.testing import claim_tests

pytestmark = pytest.mark.slow
test_claim = claim_tests("attention-backdoor")

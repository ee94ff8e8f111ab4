import pytest

from theorycheck.evidence.examiner import Examiner
from theorycheck.theory import load_theory


@pytest.fixture(scope="session")
def examiner():
    return Examiner.of(load_theory())

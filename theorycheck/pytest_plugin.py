"""Loaded by pytest at start-up, so it imports nothing heavy."""

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption(
        "--theorycheck-profile",
        choices=("quick", "long"),
        default="quick",
        help="how hard theorycheck searches for a counterexample to each claim",
    )

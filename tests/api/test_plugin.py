import subprocess
import sys

import pytest

import theorycheck as tc
from theorycheck.empirical.search import BUDGETS

pytest_plugins = ["pytester"]

BOUND = "next_loss <= (1 - eta*mu/2)*loss"


@pytest.fixture
def run(project, pytester):
    """pytest on the project, from another folder."""
    return lambda *more: pytester.runpytest_subprocess(project, "-v", "-rs", "-Werror", *more)


def add_claims(project, text):
    with (project / "theory.toml").open("a", encoding="utf-8") as file:
        file.write(text)


def test_each_claim_and_each_setting_is_a_named_test(project, run):
    add_claims(project, '[claims.vague]\nformula = []\nundecidable = "It names no threshold."\n')
    result = run()
    result.assert_outcomes(passed=3, skipped=1)
    for name in ("test_claims[rate]", "test_claims[contraction]", "test_settings[setting.toml]"):
        assert f"{name} PASSED" in result.stdout.str()
    result.stdout.fnmatch_lines(["*vague is undecided. It names no threshold."])


def test_a_false_bound_fails_with_its_id_and_an_example(edit, run):
    edit("theory.toml", BOUND, "next_loss <= (1 - 3*eta*mu)*loss")
    edit("theory.toml", '"eta*mu <= 1"', '"eta*mu <= 1/2"')
    edit("test_theory.py", ', settings=["setting.toml"]', "")
    result = run()
    result.assert_outcomes(passed=1, failed=2)
    result.stdout.fnmatch_lines(
        ["rate: refuted (proof*", "d = *eta = *", "contraction: refuted (search*", "d = *eta = *"]
    )


@pytest.mark.slow
def test_a_recorded_counterexample_must_still_refute(project, edit, run):
    edit("theory.toml", f'"{BOUND}"', f'"next_loss <= 0"\nrepaired = {{ formula = "{BOUND}" }}')
    tc.falsify(
        theory=project / "theory.toml",
        model=project / "model.py",
        budget=5,
        out=project / "counterexamples" / "theory",
    )
    result = run("-k", "contraction")
    result.assert_outcomes(passed=2)
    assert "test_claims[contraction-repaired] PASSED" in result.stdout.str()
    edit("theory.toml", "next_loss <= 0", "next_loss >= 0")
    result = run("-k", "contraction")
    result.assert_outcomes(passed=1, failed=1)
    result.stdout.fnmatch_lines(["The recorded counterexample to contraction no longer refutes*"])


@pytest.mark.slow
def test_a_lost_proof_fails_though_the_claim_is_true(project, run):
    add_claims(
        project,
        '[facts]\ndescends = "0 <= next_loss <= loss"\n'
        '[claims.kept]\nformula = "next_loss <= 2*loss"\nproof = ["descends"]\n'
        '[claims.lost]\nformula = "next_loss <= 2*loss"\nproof = []\n',
    )
    result = run("-k", "[kept] or [lost]")
    result.assert_outcomes(passed=1, failed=1)
    result.stdout.fnmatch_lines(["lost declares a proof, and is no longer proved*"])


@pytest.mark.slow
def test_the_long_profile_searches_longer(project, edit, run):
    edit("test_theory.py", ', settings=["setting.toml"]', "")
    counted = f"    with open({str(project / 'runs')!r}, 'a') as log:\n        log.write('.')\n"
    edit("model.py", "    x = rng", f"{counted}    x = rng")
    edit("theory.toml", "default = 50", "default = 1")
    edit("theory.toml", "L <= d*mu", "d >= 1")
    run("-k", "contraction").assert_outcomes(passed=1)
    assert len((project / "runs").read_text()) <= 2 * BUDGETS["quick"]  # near and far
    run("-k", "contraction", "--theorycheck-profile=long").assert_outcomes(passed=1)
    assert len((project / "runs").read_text()) > BUDGETS["long"] / 2


def test_a_config_that_breaks_an_assumption_fails(project, run):
    good = (project / "setting.toml").read_text()
    (project / "setting-fast.toml").write_text(good.replace("0.05", "0.5"))
    (project / "setting-typo.toml").write_text(good.replace("eta", "etta"))
    (project / "runs.csv").write_text("d,mu,L,eta\n20,1,10,0.05\n2,1,10,0.05\n")
    with (project / "test_theory.py").open("a") as file:
        file.write('test_rows = assumption_tests("*.csv", theory="theory.toml")\n')
    result = run("-k", "not claims")
    result.assert_outcomes(passed=1, failed=3)
    result.stdout.fnmatch_lines(["A1 *fails*", "*Did you mean 'eta'?", "runs:3 against*fails"])


def test_nothing_to_test_is_an_error():
    with pytest.raises(tc.InputError, match=r"No file matches 'configs/\*.toml' in .*api"):
        tc.testing.assumption_tests("configs/*.toml")
    with pytest.raises(tc.InputError, match=r"no \[claims\]"):
        tc.testing.claim_tests("frei-2022")


def test_an_unused_plugin_imports_nothing():
    code = (
        "import pytest, sys; before = set(sys.modules); import theorycheck.pytest_plugin;"
        "print(*sorted(set(sys.modules) - before))"
    )
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert loaded.split() == ["theorycheck", "theorycheck.pytest_plugin"]

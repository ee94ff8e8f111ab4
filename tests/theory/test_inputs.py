"""Formulas and values that break similar tools, each with its right result."""

import json
import subprocess
import sys

import pytest

from theorycheck.theory import check, load_setting


@pytest.fixture
def run(cli, tmp_path):
    """Check one formula, in which every key of `values` is a symbol."""

    def checked(formula, *flags, name="theory", **values):
        symbols = "".join(f"{key} = {{}}\n" for key in values)
        text = f"name = {json.dumps(name)}\n[symbols]\n{symbols}[assumptions]\nA = '{formula}'"
        (theory := tmp_path / "theory.toml").write_text(text, encoding="utf-8")
        entries = "".join(f"{key} = {value}\n" for key, value in values.items())
        (setting := tmp_path / "setting.toml").write_text(
            entries or "# no values", encoding="utf-8"
        )
        return cli("check", setting, "--theory", theory, *flags)

    return checked


@pytest.mark.parametrize(
    ("formula", "values", "status"),
    [
        ("beta*lambda <= gamma*zeta", {"beta": 2, "lambda": 3, "gamma": 1, "zeta": 6}, 0),
        ("C*S*N >= E*I", {"C": 1, "S": 2, "N": 3, "E": 2, "I": 3.1}, 1),
        ("d >= 2*n^2 + 1", {"n": 3, "d": 19}, 0),
        ("0.1*3 <= 0.3", {}, 0),
        ("0.1*3 <= 0.2999999999999", {}, 1),
        ("sqrt(2)*sqrt(8) >= 4", {}, 0),
        ("sqrt(2)*sqrt(8) > 4", {}, 1),
        ("2^(1/10^50) > 1", {}, 0),
        ("log(x-6)/x <= 0", {"x": 6.5}, 0),
        ("‖μ‖ · µ − μ ≥ n²", {"mu": 3, "n": 2, "n2": 7}, 0),
        ("n² ≥ n2", {"n": 2, "n2": 5}, 1),
    ],
)
def test_a_formula_gets_its_verdict(run, formula, values, status):
    assert run(formula, **values).status == status


def test_a_failure_says_what_is_needed(run):
    (clause,) = run("d >= 2*n^2 + 1", "--json", n=3, d=18).json["clauses"]
    assert (clause["outcome"], clause["have"], clause["need"]) == ("fails", 18, 19)


def test_numbers_past_a_floats_range_are_kept_exactly(run):
    result = run("d*delta^2 == 1e200 < d", "--json", d="1e1000", delta="1e-400").json
    assert result["outcome"] == "holds"
    assert result["values"] == {"d": "1e+1000", "delta": "1e-400"}
    assert result["clauses"][1]["slack"].endswith("E+800")


@pytest.mark.parametrize(
    ("formula", "values", "cause"),
    [
        ("log(x-6)/x <= 0", {"x": 5}, "logarithm's argument, 5 - 6, is -1"),
        ("y >= x(1+x)", {"x": 1, "y": 2}, "Write * for a product.\n  y >= x(1+x)\n        ^"),
        (
            "d >= C n^2",
            {"d": 1, "C": 2, "n": 3},
            "Write * for a product.\n  d >= C n^2\n         ^",
        ),
        ("d >= 5^5^5^5^5", {"d": 1}, "limit of 10^±100,000"),
        ("d >= " + "9" * 5000, {"d": 1}, "more digits than the limit"),
        ("d >= 1", {"d": "9" * 5000}, "more digits than the limit"),
        ("d >= " + "(" * 10_000 + "1" + ")" * 10_000, {"d": 1}, "limit of 100 levels"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_refusal_names_its_cause(run, formula, values, cause):
    result = run(formula, **values)
    assert result.status == 2 and cause in result.err


@pytest.mark.parametrize(
    ("pair", "cause"),
    [
        ("alpah=4", "alpah = 4: unknown key. Did you mean 'alpha'?"),
        ("n=20.5", "n = 20.5: the theory needs a whole number"),
        ("mu=nan", "mu: 'nan' is not read as a number. Expected a finite number"),
        ("R=8", "R = 8, P = 1, T = 8: the theory needs R + P <= T"),
        ("n²=4", "n² = 4: unknown key"),
        ("‖d‖=4", "unknown key"),  # in the paper, the norm of the head's direction
        ("ζ_R=4", "derives 'zeta_R'"),
        ("sigma=[[1,", "Expected [value, count] blocks"),
    ],
)
def test_a_bad_value_is_named_with_its_fix(cli, pair, cause):
    result = cli("check", "fig4a", "--set", pair)
    assert result.status == 2 and cause in result.err


@pytest.mark.parametrize("key", ["μ", "µ", "‖μ‖", "||μ||", r"\mu", r"\|\mu\|"])
def test_a_key_may_be_typed_as_the_paper_prints_it(cli, key):
    result = cli("check", "fig4a", "--set", f"{key}=2·10²", "--json").json
    assert result["values"]["mu"] == 200 and "mu" not in result["inferred"]


@pytest.mark.parametrize("name", ["<script>alert(1)</script>", "[bold]x[/bold]", "=1+1"])
def test_a_name_stays_text(run, tmp_path, name):
    assert name in run("1 < 2", name=name).out
    result = check(load_setting(theory=tmp_path / "theory.toml"))
    assert "<script" not in result._repr_html_()


def test_checking_loads_no_heavy_library():
    script = (
        "import sys; from theorycheck.theory import check, load_setting;"
        "[check(load_setting(name)) for name in ('fig4a', 'in-regime')];"
        "print(*{'sympy', 'numpy', 'yaml'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == ""

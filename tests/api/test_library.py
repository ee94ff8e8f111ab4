import dataclasses
import json
import pkgutil
import re
import subprocess
import sys
import tomllib
from fractions import Fraction
from pathlib import Path

import pytest

import theorycheck as tc
from theorycheck.cli import COMMANDS
from theorycheck.theory import catalog

CHECKOUT = Path(__file__).parents[2]
TABLES = {
    "symbols": {"n": {"type": "integer"}, "eta": {"default": 0.1, "about": "<b>step</b>"}},
    "assumptions": {"A1": "n*eta >= 3/10"},
    "claims": {"false": "n*eta >= 1"},
}


def python(code):
    return subprocess.check_output([sys.executable, "-c", code], text=True).split()


def test_every_command_has_its_function():
    others = {"sweep": tc.run_sweep, "report": tc.Report.load, "import": tc.import_paper}
    assert all(callable(others.get(name) or getattr(tc, name)) for name in COMMANDS)


def test_no_submodule_can_replace_a_public_name():
    submodules = [module.name for module in pkgutil.iter_modules(tc.__path__)]
    assert not set(submodules) & set(tc.__all__)
    before = {name: getattr(tc, name) for name in tc.__all__}
    for name in set(submodules) - {"__main__"}:
        __import__(f"theorycheck.{name}")
    assert {name: getattr(tc, name) for name in tc.__all__} == before
    assert set(tc.__all__) <= set(dir(tc))
    assert not hasattr(tc, "chekc")


def test_importing_and_checking_load_nothing_heavy():
    code = "import sys, theorycheck as tc; {}; print(*sys.modules)"
    assert [name for name in python(code.format("0")) if "theorycheck." in name] == []
    heavy = {"numpy", "scipy", "sympy", "hypothesis", "matplotlib", "z3", "joblib", "pytest"}
    heavy.add("pydantic")
    assert not heavy & set(python(code.format("tc.check('fig4a')")))


def test_a_type_checker_is_told_every_name():
    typed = Path(tc.__file__).read_text().partition("if TYPE_CHECKING:")[2].partition("__all__")[0]
    assert set(tc.__all__) <= set(re.findall(r"\w+", typed))


@pytest.mark.parametrize(
    ("call", "arguments"),
    [
        (lambda: tc.check("fig4a", overrides={"alpha": 9}), "check fig4a --set alpha=9"),
        (
            lambda: tc.solve(theory="frei-2022", minimize="n"),
            "solve --theory frei-2022 --minimize n",
        ),
        (lambda: tc.prove("alpha*beta<=1", using="A4"), "prove alpha*beta<=1 --using A4"),
        (lambda: tc.redundant("perceptron-small"), "prove --redundant perceptron-small"),
        (lambda: tc.scaling("perceptron-small", grow="n"), "scaling perceptron-small --grow n"),
        (lambda: tc.simulate("perceptron-small"), "simulate perceptron-small"),
        (lambda: tc.replay("eq8"), "replay eq8"),
        (lambda: tc.show("A1"), "show A1"),
        (lambda: tc.falsify("budget", theory="perceptron"), "falsify budget --theory perceptron"),
        (
            lambda: tc.mutate("progress", theory="perceptron", budget=3),
            "mutate progress --theory perceptron --budget 3",
        ),
    ],
    ids=lambda value: value.split()[0] if isinstance(value, str) else "",
)
def test_a_function_answers_as_its_command_does(call, arguments, cli):
    result = call()
    assert json.loads(json.dumps(result.to_json())) == cli(*arguments.split(), "--json").json
    assert "<p>" in result._repr_html_()
    with pytest.raises(dataclasses.FrozenInstanceError):
        setattr(result, dataclasses.fields(result)[0].name, None)


def test_a_theory_is_a_name_a_path_or_a_dict():
    path = catalog.locate("theory", "frei-2022")
    sources = ("frei-2022", path, str(path), tomllib.loads(path.read_text()))
    assert len({str(tc.load_theory(source).expressions) for source in sources}) == 1
    with pytest.raises(tc.InputError, match=r"^assumptions\.A1: .*'m'"):
        tc.load_theory(TABLES | {"assumptions": {"A1": "m >= 1"}})
    for wrong in (3, TABLES | {"name": object()}):
        with pytest.raises(tc.InputError, match="A theory"):
            tc.load_theory(wrong)


def test_a_dicts_decimals_are_exact_and_its_claims_are_tested(tmp_path):
    assert tc.check({"n": 3}, theory=TABLES).clauses[0].slack == 1
    assert tc.check({"n": 3, "eta": Fraction(1, 11)}, theory=TABLES).outcome == "fails"
    found = tc.falsify(theory=TABLES, out=tmp_path)
    assert tc.replay(found.saved["false"], theory=TABLES).refutes
    assert tc.certify(tc.solve(theory=TABLES), theory=TABLES).outcome == "holds"


def test_one_bad_setting_stops_no_other():
    result = tc.check_all([{"n": 3}, {"m": 3}, {"n": 2}], theory=TABLES)
    assert [row.outcome for row in result.rows] == ["holds", "error", "fails"]


def test_a_report_can_be_saved_loaded_and_compared(tmp_path):
    report = tc.verify({"n": 3}, theory=TABLES)
    report.write(tmp_path)
    assert not tc.diff(tc.Report.load(tmp_path), report).changes
    assert tc.diff(tmp_path, tc.verify({"n": 30}, theory=TABLES)).changes


def test_a_model_without_figures_cannot_reproduce(tmp_path):
    with pytest.raises(tc.InputError, match="no figures"):
        tc.reproduce(out=tmp_path, theory="perceptron")


def test_theories_and_settings_display_with_formulas_and_no_markup():
    page = tc.load_theory(TABLES)._repr_html_()
    assert "<mi>η</mi>" in page
    assert "&lt;b&gt;step" in page
    setting = tc.load_setting({"eta": "1/3"}, theory=TABLES)
    assert "<mi>η</mi>" in setting._repr_html_()
    assert str(setting).splitlines()[-2:] == ["eta   1/3", "Left open: n."]


def test_the_tutorial_quotes_the_shipped_files():
    page = (CHECKOUT / "docs/tutorials/algorithm.md").read_text(encoding="utf-8")
    files = catalog.FOLDER.rglob("novikoff*.toml")
    shipped = "\n".join(path.read_text(encoding="utf-8") for path in files)
    quoted = re.findall(r"```toml\n(.*?)```", page, flags=re.S)
    assert len(quoted) >= 4
    assert [block for block in quoted if block not in shipped] == []

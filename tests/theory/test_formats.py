"""One setting in each format, as people and their editors write it."""

import json
import re
from fractions import Fraction

import pytest
import yaml
from hypothesis import example, given
from hypothesis import strategies as st

from theorycheck.core.errors import InputError
from theorycheck.formula import rigorous
from theorycheck.theory import load_setting, load_theory
from theorycheck.theory.formats import from_json, from_yaml

CLEAN = {"n": 20, "beta": 0.1, "mu": 1000, "sigma": [[2, 4], [0.5, 6]], "attack": "clean-label"}
FILES = {
    "a.toml": 'n = 2e1\nβ = "1/10" # share\n"‖μ‖" = 1_000\nσ = [[2, 4], [0.5, 6]]\n'
    + 'attack = "clean-label"',
    "a.json": '{"schema": 1, "n": "20", "\\u03b2": 1E-1, "mu": 1000.0,\n'
    '"sigma": [[2, 4], [0.5, 6]], "attack": "clean-label", "C": null, "about": "one\\ntwo"}',
    "a.YML": "---\nn: 20\nbeta: .1\nμ: 1e3\n"
    "sigma:\n- [2, 4]\n- [5e-1, 6]\nattack: clean-label\nC: ~\n",
    "a.csv": 'n,beta,μ,sigma,attack,C\n20,0.1,1000,"[[2, 4], [0.5, 6]]",clean-label,\n',
    "c.tsv": "Runs of May\t\t\n\n# a remark, too\nN\tBETA\tMU\tSIGMA\tATTACK\tNotes\t_loss\n"
    "20\t0.1\t1000\t[[2, 4], [0.5, 6]]\tclean-label\tslow\t0.3\n\t\t\n",
    "b.csv": "sep=;\n\nn; beta; mu; sigma; attack;\n"
    "20; 0,1; 1000; [[2, 4], [0.5, 6]]; clean-label;",
}


@pytest.fixture
def load(tmp_path):
    def loaded(name, content, **options):
        (path := tmp_path / name).write_bytes(
            content.encode() if isinstance(content, str) else content
        )
        return load_setting(path, **options)

    return loaded


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize(
    ("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r")]
)
def test_every_format_gives_the_same_setting(load, name, encoding, newline):
    assert load(name, FILES[name].replace("\n", newline).encode(encoding)).to_json() == CLEAN


@pytest.mark.parametrize(
    ("name", "template"),
    [("a.toml", "mu = {}"), ("a.json", '{{"mu": {}}}'), ("a.yaml", "mu: {}"), ("a.csv", "mu\n{}")],
)
@pytest.mark.parametrize("typed", ["1e1000", "1e-400", "0.10000000000000000000000001", "1e-3"])
def test_numbers_are_exact(load, name, template, typed):
    assert rigorous.exact(load(name, template.format(typed)).values["mu"]) == Fraction(typed)


@pytest.mark.parametrize(
    ("name", "second_line", "cause"),
    [
        ("toml", "n = 4", "'n' is given twice"),
        ("toml", "delta = .05", "Write 0.05"),
        ("toml", "beta = 0,1", "decimal point"),
        ("toml", 'beta = "0,1"', "decimal point"),
        ("toml", 'beta = "10%"', "10% is 0.1"),
        ("toml", 'steps = "10K"', "10K is 10000"),
        ("toml", "beta = 1/10", "in quotes"),
        ("toml", "attack = “clean-label”", "straight quotes"),
        ("toml", "mu = nan", "finite"),
        ("toml", "mu = true", "not true"),
        ("toml", "mu = 1979-05-27", "not 1979-05-27"),
        ("toml", "alpah = 4", "Did you mean 'alpha'"),
        ("toml", r'alpha = "\beta"', r"\beta starts an escape"),
        ("toml", r'alpha = """2*\nu"""', r"\nu starts an escape"),
        ("toml", r'alpha = "\alpha"', "single quotes"),
        ("toml", "mu = 1 # \xb5", "UTF-8"),
        ("json", '"n": 4', "'n' is given twice"),
        ("json", r'"\u006e": 4', "'n' is given twice"),
        ("json", '"mu": NaN', "finite"),
        ("json", '"beta": 0,1', "decimal point"),
        ("json", '"mu": 4,', "last comma"),
        ("json", "// the signal", "no comments"),
        ("json", r'"alpha": "\beta"', "double the backslash"),
        ("json", r'"alpha": "2\times 3"', r"\times starts an escape"),
        ("json", r'"about": "\alpha"', "double the backslash"),
        ("json", r'"about": "", "alpha": "2*\nu"', r"\nu starts an escape"),
        ("yaml", r'about: "\mu"', "single quotes"),
        ("yaml", r'sigma: [about, "\nu"]', "single quotes"),
        ("yaml", "n: 4", "'n' is given twice"),
        ("yaml", "steps:", "no value"),
        ("yaml", "T: N/A", "leave it open"),
        ("yaml", "T: 010", "octal"),
        ("yaml", "T: 0x10", "operator is missing"),
        ("yaml", "T: yes", "Unknown name 'yes'"),
        ("yaml", "T: 1:30", "ratio"),
        ("yaml", "mu: .inf", "finite"),
        ("yaml", "mu: !!python/name:math.pi", "tag"),
        ("yaml", "mu: &self [*self]", "no finished anchor"),
        ("yaml", "[a]: 1", "Expected a name"),
        ("yaml", r'alpha: "\beta"', "single quotes"),
        ("yaml", r'alpha: "\mu"', "single quotes"),
        ("yaml", r'μμμμμμμμμμμμ: "\nu"', "single quotes"),
        ("yaml", "\tT: 4", "tabs"),
        ("yaml", "--- {T: 4}", "one document"),
    ],
)
def test_a_slip_is_named_with_its_line(load, name, second_line, cause):
    text = {"toml": "n = 20\n{}\n", "json": '{{"n": 20,\n{}}}', "yaml": "n: 20\n{}\n"}[name]
    content = text.format(second_line).encode("latin-1" if cause == "UTF-8" else "utf-8")
    with pytest.raises(InputError, match=f"line 2: .*{re.escape(cause)}"):
        load(f"a.{name}", content)


@pytest.mark.parametrize("name", FILES)
def test_what_pasting_adds_is_ignored(load, name):
    pasted = "```text\n" + FILES[name].replace(" ", "\u00a0") + "\n```\n"
    assert load(name, pasted).to_json() == CLEAN


@pytest.mark.parametrize("name", FILES)
def test_an_empty_file_is_not_a_setting(load, name):
    with pytest.raises(InputError, match="empty"):
        load(name, "\n")


def test_two_spellings_of_one_key_are_a_duplicate(load):
    with pytest.raises(InputError, match="line 2: 'mu' and 'μ' both set mu"):
        load("a.toml", "mu = 1\nμ = 2")


def test_latex_is_safe_in_single_quotes_and_in_comments(load):
    setting = load("a.toml", "beta = 0.1 # not \"\\beta\"\nalpha = '40\\beta'")
    assert rigorous.exact(setting.values["alpha"]) == 4


@given(st.text('\n\t\r\b\xa0\x85\u2028\\"μ uneqtaho', max_size=12))
@example("Two lines.\nu is the head.")
@example("Section\xa06")
def test_prose_that_a_program_wrote_is_read(prose):
    table = {"name": prose, "about": prose, "notes": [prose], "symbols": {"x": {"about": prose}}}
    assert from_json.parse(json.dumps(table)) == table
    assert from_yaml.parse(yaml.safe_dump(table)) == table


def test_a_no_break_space_that_yaml_escaped_is_a_space(load):
    assert "\\_" in (text := yaml.safe_dump({"n": 4, "mu": "2\xa0*\xa0n"}))
    assert rigorous.exact(load("a.yaml", text).values["mu"]) == 8


def test_yaml_words_stay_words_and_anchors_work(load, write_theory):
    theory = write_theory(
        '[symbols]\ny = {}\nn = {}\n[options]\non = { choices = ["yes", "no"] }\n'
        '[assumptions]\nA = "y > 0"'
    )
    setting = load("a.yaml", "<<: {y: 5, n: 5}\ny: &two 2\nn: *two\non: no", theory=theory)
    assert setting.to_json() == {"y": 2, "n": 2, "on": "no"}


@pytest.mark.parametrize(("name", "text"), [("a.toml", "schema = 2"), ("a.csv", "schema,n\n2,4")])
def test_a_newer_schema_is_refused(load, name, text):
    with pytest.raises(InputError, match="schema 2"):
        load(name, text)


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        (r'x = { latex = "\beta" }', "single quotes"),
        (r'x = { latex = "\triangle" }', "single quotes"),
        ("μ = {}\nmu = {}", "declared twice"),
        ("'a b' = {}", "cannot be a name"),
        ('x = { default = 1, at_most = "2" }', "not both"),
        ('x = { statistic = "max" }', "`of`"),
    ],
)
def test_a_doubtful_symbol_is_refused(write_theory, entry, cause):
    with pytest.raises(InputError, match=cause):
        write_theory(f'[symbols]\n{entry}\n[assumptions]\nA = "1 < 2"')


def test_a_theory_may_be_yaml_too(tmp_path):
    (path := tmp_path / "t.yaml").write_text("symbols: {n: {}}\nassumptions:\n  A: n \\ge 2")
    assert [clause.text for clause in load_theory(path).assumptions] == ["n >= 2"]

import shlex

import pytest

import theorycheck as tc
from theorycheck.theory import catalog
from theorycheck.theory.claims import load_claims

FILES = ["model.py", "setting.toml", "test_theory.py", "theory.toml"]


@pytest.mark.slow
def test_each_command_printed_for_a_model_works(tmp_path, monkeypatch, cli):
    monkeypatch.chdir(tmp_path)
    for command in tc.init(".", theory="descent").commands[1:-1]:
        done = cli(*shlex.split(command)[1:])
        assert done.status == 0, done.err


def test_it_starts_with_no_model_and_quotes_the_folder(tmp_path, cli):
    done = cli("init", tmp_path / "my paper", "--json")
    assert shlex.split(done.json["commands"][0]) == ["cd", str(tmp_path / "my paper")]
    assert sorted(path.name for path in (tmp_path / "my paper").iterdir()) == FILES[1:]
    assert tc.simulate(tmp_path / "my paper" / "setting.toml").engine == "recurrence"
    assert "  theorycheck check setting.toml\n" in cli("init", tmp_path / "other").out


@pytest.mark.parametrize("name", catalog.shipped("theory"))
def test_a_copy_says_the_same_and_stands_alone(name, tmp_path):
    tc.init(tmp_path, theory=name)
    original, copy = tc.load_theory(name), tc.load_setting(tmp_path / "setting.toml").theory
    assert (copy.reference, copy.assumptions) == (
        str(tmp_path / "theory.toml"),
        original.assumptions,
    )
    assert load_claims(copy).ids == load_claims(original).ids
    for own, shipped in zip(copy.examples, original.examples, strict=True):
        assert tc.load_setting(tmp_path / own).to_json() == tc.load_setting(shipped).to_json()


def test_a_copy_keeps_its_counterexamples(tmp_path):
    tc.init(tmp_path, theory="attention-backdoor")
    verdict = tc.replay(tmp_path / "counterexamples" / "theory" / "eq8.json")
    assert verdict.refutes and str(tmp_path) in verdict.counterexample.theory


def test_it_writes_nothing_if_one_file_is_there(tmp_path, cli):
    (tmp_path / "setting.toml").write_text("mine")
    done = cli("init", tmp_path)
    assert (done.status, "already has setting.toml" in done.err) == (2, True)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]
    assert cli("init", tmp_path / "setting.toml").status == 2
    assert "novikoff" in cli("init", tmp_path / "new", "--from", "novikov").err


def test_the_theory_file_alone_gives_a_report(project, cli):
    for name in FILES[:1] + FILES[2:3]:
        (project / name).unlink()
    done = cli("verify", "setting.toml", "--out", "report", "--json")
    found = {(c["id"], c["basis"]): c["outcome"] for c in done.json["runs"][0]["claims"]}
    assert done.status == 0
    assert (found["rate", "proof"], found["contraction", "trajectory"]) == ("holds", "undecided")


def test_the_perceptron_agrees_with_a_case_worked_by_hand():
    # With gamma = R every point is R·u, so the first mistake is the last.
    run = tc.simulate("perceptron-small", overrides={"R": 2, "gamma": 2})
    assert run.summary == {"step": 1, "mistakes": 1, "aligned": 2, "length": 2}


def test_the_perceptrons_claims_stand():
    report = tc.verify(theory="perceptron")
    claims = report.to_json()["runs"][0]["claims"]
    assert report.surprises == ()
    assert {(claim["outcome"], claim["premises"]) for claim in claims} == {("holds", "met")}
    assert {claim["id"] for claim in claims if claim["basis"] == "proof"} == {"combining", "budget"}

"""Other programs' configs and logs, in the layouts that those programs write."""

import json
from pathlib import Path

import numpy as np
import pytest

import theorycheck as tc

THEORY = """
[symbols]
eta = { about = "step size" }
L = { default = 100 }
[assumptions]
A1 = "eta <= 1/L"
[measurements]
loss = {}
held_out = { about = "val loss" }
start = { fixed = true }
[claims]
small = "loss <= 1"
near = "held_out <= 2*loss"
bounded = "held_out <= 3"
falls = "loss <= start"
"""
HYDRA = """
defaults:
  - _self_
run: ${now:%Y-%m-%d}
folder: "C:\\\\runs\\ttau"
resume:
mask: 010
size: !!python/tuple [32, 32]
base: &base {rate: 2e-2, name: sgd}
engine: vllm
optimizer:
  <<: *base
  lr: ${.rate}
  betas: [0.9, 0.999]
"""
CONFIGS = {
    "args.json": ('{"batch_size": 16, "lr": 0.02, "out": "a\\tau", "schema": "x"}', "lr"),
    "hydra.yaml": (HYDRA, "optimizer.lr"),
    "wandb.yaml": ("wandb_version: 1\nlr:\n  desc: null\n  value: 0.02\n", "lr"),
    "nested.yaml": ("_wandb: {value: {t: {1: [1, 55]}}}\nopt:\n  value: {lr: 0.02}\n", "opt.lr"),
    "printed.txt": ("Namespace(data=PosixPath('x'), lr=0.02, cuda=True, k=[1, -2])", "lr"),
    "flags.txt": ("--cuda\n--learning-rate 0.02\n--name 'a b'\n", "learning_rate"),
    "classes.txt": ("Namespace(act=<class 'nn.ReLU'>, lr=0.02)", "lr"),
    "run.sh": ("python train.py --lr 0.02 \\\n  --amp +model=a\n", "lr"),
    "pairs.txt": ("model=resnet\nlr=2e-2\n", "lr"),
    "run.toml": ("[train]\nlr = 0.02\nday = 2024-01-01\n", "train.lr"),
    "runs.csv": ("Name,State,lr\nfirst,finished,0.02\n", "lr"),
}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("t.toml").write_text(THEORY)


@pytest.mark.parametrize("name", CONFIGS)
def test_a_config_is_refused_with_the_key_that_then_reads_it(name, cli):
    text, key = CONFIGS[name]
    Path(name).write_text(text)
    refused = cli("check", name, "--theory", "t.toml")
    assert refused.status == 2
    assert f"--take eta={key}" in refused.err.replace("learning-rate", "learning_rate")
    done = cli("check", name, "--theory", "t.toml", "--take", f"eta={key}", "--json")
    result = done.json.get("rows", [done.json])[0]
    assert (done.status, result["values"], result["clauses"][0]["slack"]) == (1, {"eta": 0.02}, 0.5)


def test_a_slip_in_a_setting_of_ours_is_not_sent_to_take(cli):
    Path("s.toml").write_text("etaa = 1\nL = 1")
    assert "--take" not in cli("check", "s.toml", "--theory", "t.toml").err


def test_own_names_lists_and_overrides():
    Path("c.yaml").write_text(HYDRA + "L: 2\n")
    take = {"η": "optimizer.betas[0]"}
    result = tc.check("c.yaml", theory="t.toml", take=take)
    assert result.setting.to_json() == {"eta": 0.9, "L": 2}
    assert "L = 2 from L" in str(result)
    assert tc.check("c.yaml", theory="t.toml", take=take, overrides={"L": 1}).outcome == "holds"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("rl: 1\nlrs: 2", "no value under 'lr'. Did you mean 'lrs'"),
        ("defaults: [{optimizer: adam}]", ".hydra/config.yaml"),
        ("lr: ???", "not set"),
        ("lr: 2020-01", "not a number"),
        ("lr: ${eval:1+1}", "not a number"),
        ("lr: ${a}\na: ${lr}", "circle"),
        ("lr: !!python/object/apply:os.getpid []", "Expected one number"),
        ("- 1", "one table"),
        ("lr: [1", "Cannot read it"),
        (
            "a0: &a0 [1, 1]\n"
            + "".join(f"a{k + 1}: &a{k + 1} [*a{k}, *a{k}]\n" for k in range(40)),
            "limit",
        ),
    ],
)
def test_a_value_that_cannot_be_taken_is_refused(text, message):
    Path("c.yaml").write_text(text)
    with pytest.raises(tc.InputError, match=message):
        tc.check("c.yaml", theory="t.toml", take={"eta": "lr"})


LIGHTNING = """epoch,step,train_loss,val_loss,lr-SGD
,0,,,0.001
0,0,0.9012,,
0,1,0.5012,,
0,1,,1.5012,
1,2,,3.5012,
1,3,0.2012,,0.001
"""
ROWS = [
    {"step": 0, "train": {"loss": 0.9012}},
    {"step": 1, "train": {"loss": 0.5012}, "note": "x"},
    {"step": 1, "val_loss": 1.5012},
    {"step": 2, "val_loss": 3.5012, "train": {"loss": None}},
    {"step": 3, "train": {"loss": 0.2012}},
]
KERAS = "epoch,loss,val_loss\n0,0.9012,nan\n1,0.5012,1.5012\n2,NA,3.5012\n3,0.2012,\n"
HISTORY = {"epoch": [0, 1, 2], "loss": [0.9012, 0.5012, None], "val_loss": [1, 1.5012, 3.5012]}
LOGS = {
    "metrics.csv": (LIGHTNING, {"loss": "train_loss"}),
    "keras.csv": (KERAS, {"step": "epoch"}),
    "keras.tsv": (KERAS.replace(",", "\t").replace(".", ","), {"step": "epoch"}),
    "log.jsonl": ("\n".join(map(json.dumps, ROWS)) + "\n", {"loss": "train.loss"}),
    "trainer_state.json": (json.dumps({"epoch": 2, "log_history": ROWS}), {"loss": "train.loss"}),
    "history.json": (json.dumps(HISTORY), {"step": "epoch"}),
}


def audited(name, text, **take):
    Path(name).write_text(text)
    found = tc.audit(name, theory="t.toml", overrides={"eta": 0.001}, take=take)
    return {verdict.id: verdict for verdict in found.verdicts}


@pytest.mark.parametrize("name", LOGS)
def test_a_gap_leaves_out_that_measurement_only(name):
    text, take = LOGS[name]
    with pytest.raises(tc.InputError, match="--take {}={}".format(*next(iter(take.items())))):
        audited(name, text)
    found = audited(name, text, **take, held_out="val_loss")
    assert (found["small"].outcome, found["falls"].outcome) == ("holds", "undecided")
    broken = {id: (v.point.where["step"], v.point.left) for id, v in found.items() if v.refutes}
    assert broken == {"near": (1, 1.5012), "bounded": (2, 3.5012)}


def test_a_restart_loses_no_value_and_a_fixed_one_is_logged_once():
    text = "step,loss,start\n0,0.751,0.801\n1,0.501,\n2,0.401,\nstep,loss,start\n1,0.901,\n"
    found = audited("log.csv", text)
    assert (found["falls"].point.left, found["falls"].refutes) == (0.901, True)
    assert "all 4 rows" in found["small"].reason


def test_a_run_that_diverged_is_pointed_out_and_rows_can_be_the_steps():
    Path("h.json").write_text('{"loss": [0.5, NaN, NaN]}')
    with pytest.raises(tc.InputError, match="--take step=row"):
        tc.audit("h.json", {"eta": 0.001}, theory="t.toml")
    found = tc.audit("h.json", {"eta": 0.001}, theory="t.toml", take={"step": "row"})
    assert "loss is NaN in 2 rows, first at entry 2" in " ".join(found.notes)


def test_printed_digits_refute_no_tight_bound():
    loss = 0.9 ** np.arange(9) / 3
    rows = "".join(f"{k},{x:.4f},{2 * x:.4f}\n" for k, x in enumerate(loss))
    assert any(round(2 * x, 4) > 2 * round(x, 4) + 1e-9 for x in loss)
    assert audited("log.csv", f"step,loss,held_out\n{rows}")["near"].outcome == "holds"
    assert audited("log.csv", f"step,loss,held_out\n{rows}9,0.1000,0.2003")["near"].refutes


def test_a_symbol_comes_from_the_config_or_from_a_constant_column(cli):
    Path("m.csv").write_text(LIGHTNING)
    Path("c.json").write_text('{"lr": 0.5, "batch": 4}')
    common = ("--theory", "t.toml", "--take", "held_out=val_loss", "--json", "--take")
    done = cli("audit", "m.csv", *common, "eta=lr-SGD")
    assert (done.status, done.json["values"]) == (1, {"eta": 0.001})
    done = cli("audit", "m.csv", "c.json", *common, "eta=lr")
    assert (done.status, done.json["values"]) == (0, {"eta": 0.5})  # (A1) is unmet
    assert "changes from 0 to 1" in cli("audit", "m.csv", *common, "eta=epoch").err


def test_an_array_can_be_taken_too():
    np.savez("run.npz", it=[0, 1], l=[0.5, 2])
    found = tc.audit("run.npz", {"eta": 0.001}, theory="t.toml", take={"step": "it", "loss": "l"})
    assert [verdict.id for verdict in found.verdicts if verdict.refutes] == ["small"]


def test_a_log_with_gaps_follows_a_recurrence():
    Path("t.toml").write_text(
        'symbols.T.type = "integer"\n[definitions]\n"x[0]" = "1"\n"x[t+1]" = "x[t]/3"'
    )
    log = "step,w\n0,1.0000\n1,0.3333\n2,\n3,{}\n"
    for last, surprises in (("0.0370", 0), ("0.0970", 1)):
        Path("l.csv").write_text(log.format(last))
        found = tc.audit("l.csv", {"T": 3}, theory="t.toml", take={"x": "w"})
        assert len(found.surprises) == surprises


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.csv", "step,loss\n0,low\n", "line 2: loss is low"),
        ("a.csv", "step,loss\n,0.5\n", "line 2: It gives loss, and no step"),
        ("a.csv", "step,loss,loss\n0,1,2\n", "twice"),
        ("a.csv", "step,loss\n0,1,2\n", "more cells"),
        ("a.csv", "step,loss\n-1,1\n", "0 or more"),
        ("a.csv", "step,loss\n0,\n", "No row has a value"),
        ("a.jsonl", '{"step": 0, "loss": 1}\n{"step": 1, "lo', "line 2: .* cut short"),
        ("a.jsonl", '{"step": 0, "loss": [1]}\n{"step": 1, "loss": [1, 2]}', "same shape"),
        ("a.json", '{"step": [0], "loss": [1, 2]}', "different lengths"),
        ("a.log", "Epoch 1: loss 0.5", "not JSON"),
    ],
)
def test_a_bad_log_is_refused(name, text, message):
    with pytest.raises(tc.InputError, match=f"^{name}: .*{message}"):
        audited(name, text)

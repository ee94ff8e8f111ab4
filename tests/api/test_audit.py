"""`audit` for any theory: arrays named as its measurements."""

import numpy as np
import pytest

import theorycheck as tc

LOSS = 0.9 ** np.arange(6)
RUN = {"step": np.arange(5), "loss": LOSS[:-1], "next_loss": LOSS[1:]}


def audited(**changes):
    np.savez("run.npz", **{k: v for k, v in (RUN | changes).items() if v is not None})
    return {verdict.id: verdict for verdict in tc.audit("run.npz", "setting.toml").verdicts}


def test_a_saved_run_passes_and_a_planted_bug_does_not(project, cli):
    assert cli("simulate", "setting.toml", "--model", "model.py", "--save", "run.npz").status == 0
    done = cli("audit", "run.npz", "--json")
    assert (done.status, [c["outcome"] for c in done.json["claims"]]) == (0, ["undecided", "holds"])
    stalled = audited(next_loss=np.where(RUN["step"] == 3, LOSS[:-1], LOSS[1:]))["contraction"]
    assert (stalled.refutes, stalled.point.where["step"]) == (True, 3)
    assert cli("audit", "run.npz", "setting.toml").status == 1
    assert cli("audit", "run.npz", "setting.toml", "--set", "eta=1").status == 0  # (A1) is unmet


def test_a_missing_array_leaves_its_claims_undecided(project):
    found = audited(next_loss=None, notes=np.array({"pickled": 1}))["contraction"]
    assert (found.outcome, "no array 'next_loss'" in found.reason) == ("undecided", True)


def test_running_sums_use_only_an_unbroken_start(edit):
    edit(
        "theory.toml", "next_loss <= (1 - eta*mu/2)*loss", "running_sum(loss) == 10 - 10*next_loss"
    )
    assert audited()["contraction"].outcome == "holds"
    gaps = {name: values[[0, 1, 4]] for name, values in RUN.items()}
    assert audited(**gaps)["contraction"].reason.startswith("In the first 2 rows: the sides agree")
    late = {name: values[1:] for name, values in RUN.items()}
    assert audited(**late)["contraction"].outcome == "undecided"


@pytest.mark.parametrize("stored", [np.float32, np.float64])
def test_single_precision_does_not_refute_a_tight_bound(stored, edit):
    edit("theory.toml", "(1 - eta*mu/2)*loss", "0.9*loss")
    single = {name: RUN[name].astype(np.float32).astype(stored) for name in ("loss", "next_loss")}
    assert (single["next_loss"].astype(float) > 0.9 * single["loss"].astype(float) + 1e-9).any()
    assert audited(**single)["contraction"].outcome == "holds"


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"step": None}, "no array 'step'"),
        ({"step": [0, 1, 1, 2, 3]}, "'step' must increase"),
        ({"step": []}, "'step' must list"),
        ({"loss": LOSS}, "'loss' has 6 rows, and 'step' has 5"),
        ({"loss": [1, 1, np.nan, 1, 1]}, "'loss' is NaN at step 2"),
        ({"loss": list("abcde")}, "must hold real numbers"),
        ({"loss": None, "next_loss": None}, "measurements: loss, next_loss"),
        ({"schema": 2}, "Upgrade"),
    ],
)
def test_a_bad_file_is_refused(changes, message, project):
    with pytest.raises(tc.InputError, match=f"^run.npz: .*{message}"):
        audited(**changes)


def test_other_files_are_refused(project, cli):
    np.save("one.npy", LOSS)
    for name in ("one.npy", "theory.toml", "absent.npz", "."):
        assert cli("audit", name, "setting.toml").status == 2

import json

import matplotlib
import numpy as np
import pytest
from matplotlib.image import imread

from theorycheck.core.progress import silent
from theorycheck.papers.attention_backdoor.figures import (
    Reproduction,
    catalogue,
    experiments,
    printed,
)
from theorycheck.papers.attention_backdoor.figures.comparison import Comparison
from theorycheck.papers.attention_backdoor.training import simulate
from theorycheck.theory import check, load_setting


@pytest.fixture(scope="module", autouse=True)
def coarse():
    """Few seeds and cells, and a smaller stand-in for the run inside the assumptions."""

    def load(name, overrides):
        if name == "in-regime-t8":
            return load_setting("in-regime", overrides={"until": 1e6, **overrides})
        return load_setting(name, overrides=overrides)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(experiments, "load_setting", load)
        patch.setattr(experiments, "RUN_SEEDS", 3)
        patch.setattr(experiments, "MAP_SEEDS", 1)
        patch.setattr(experiments, "ALPHAS", "1,2,4")
        patch.setattr(experiments, "BETAS", "0.1,0.4")
        patch.setattr(experiments, "MANY_SAMPLES_ALPHAS", "4")
        patch.setattr(experiments, "MANY_SAMPLES_BETAS", "0.1")
        yield


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    return experiments.Experiments(tmp_path_factory.mktemp("sweeps"), silent)


def drawn(name, lab, suffix=""):
    return catalogue.ENTRIES[name].pictures[suffix].draw(lab)


@pytest.mark.slow
def test_every_figure_has_data_in_every_panel(lab):
    assert list(catalogue.ENTRIES) == [*map(str, (*range(3, 8), *range(9, 20))), "regime"]
    for name in catalogue.ENTRIES:
        panels = [panel for panel in drawn(name, lab).axes if panel.get_label() != "<colorbar>"]
        for panel in panels:
            values = [line.get_ydata() for line in panel.lines]
            values += [image.get_array().filled(np.nan) for image in panel.images]
            assert values and all(np.isfinite(v).all() for v in values), name


def test_the_added_figure_is_inside_the_assumptions():
    assert check(load_setting("in-regime-t8")).outcome == "holds"


def test_a_map_shows_each_cell_in_its_place(lab):
    run = simulate(load_setting("fig4a", overrides={"P": 2, "alpha": 4, "beta": 0.4}))
    shown = {
        ("7", "", "clean, R = 1, P = 2"): run.accuracy["clean"].value,
        ("6", "", "ratio (3), P = 2"): run.summary["section6_3"],
        ("6", "-theorem", "ratio (3), P = 2"): run.summary["condition_3"],
    }
    for (name, suffix, title), value in shown.items():
        (panel,) = (p for p in drawn(name, lab, suffix).axes if p.get_title() == title)
        assert panel.images[0].get_array()[1, 2] == pytest.approx(value)


def test_the_poisoned_sample_selects_its_trigger(lab):
    lines = {line.get_label(): line.get_ydata() for line in drawn("4", lab).axes[1].lines}
    assert lines["trigger"][0] == 1 / 8
    assert lines["trigger"][-1] > 0.8 > 0.1 > lines["relevant"][-1]


def test_ratio_ranges_cover_only_the_successful_attacks(lab):
    family = experiments.Family("dirty-label", 1)
    rows = [r for r in lab.sweep(family).rows if r["clean"] > 0.9 and r["triggered"] < 0.1]
    found = {c.quantity: c.ours for c in printed.ratio_ranges(family, lab)}
    assert 0 < len(rows) < len(lab.sweep(family).rows)
    assert found["least ratio (2), Section 6's form"] == (min(r["section6_2"] for r in rows),)
    assert found["greatest ratio (4), the theorem's form"] == (max(r["condition_4"] for r in rows),)


@pytest.mark.parametrize(
    ("ours", "free", "fitted"),
    [
        ((1000, 2000), "disagrees: ours is lower", "disagrees: ours is lower"),
        ((6000, np.inf), "disagrees: ours is higher", "disagrees: ours is higher"),
        ((3000, 5000), "agrees", "untested: fitted"),
        ((2000, 9000), "inconclusive", "untested: fitted"),
        ((200, 2350, np.inf), "inconclusive", "untested: fitted to this run, and too wide"),
        ((4000, np.nan), "untested: a value is missing", "untested: a value is missing"),
        ((), "untested: a value is missing", "untested: a value is missing"),
    ],
)
def test_only_a_comparison_that_could_have_failed_agrees(ours, free, fitted):
    for is_fitted, word in ((False, free), (True, fitted)):
        assert Comparison("5", "", 4000, (3500, 4500), ours, is_fitted).agreement.startswith(word)


@pytest.mark.parametrize(("ours", "word"), [((5, 50), "agrees"), ((1, 50), "inconclusive")])
def test_a_wide_range_confirms_a_bound_only_if_every_seed_meets_it(ours, word):
    assert Comparison("6", "", 4, (3.95, np.inf), ours).agreement.startswith(word)


def test_with_no_successful_attack_the_ratios_are_untested(lab, monkeypatch, tmp_path):
    monkeypatch.setattr(printed, "successful", lambda clean, triggered: clean > 1)
    found = tuple(printed.ratio_ranges(experiments.Family("dirty-label", 1), lab))
    assert {c.agreement for c in found} == {"untested: a value is missing"}
    assert "| 0.8 | – | – | 0 | untested" in Reproduction(tmp_path, (), found).to_markdown()


@pytest.mark.parametrize(("settled", "step"), [([1, 0, 1, 1], 20), ([1, 1, 1, 0], np.inf)])
def test_an_accuracy_has_settled_only_once_it_stays(settled, step):
    assert printed.settled_from(np.arange(0, 40, 10), np.array(settled, dtype=bool)) == step


def test_the_command_writes_images_and_the_table(cli, tmp_path):
    with matplotlib.rc_context({"text.usetex": True}):  # which must not reach our figures
        result = cli("reproduce", "fig4a", "Figure 5", "4", "--out", tmp_path, "--json").json
    assert result["images"] == ["figure4.png", "figure5.png"]
    assert result == json.loads((tmp_path / "reproduction.json").read_text())
    assert [row["printed"] for row in result["numbers"]] == [1, 0, 1, 1, 0.691, 0, 2500, 4000]
    assert not any(row["comparison"] == "agrees" for row in result["numbers"])  # all are fitted
    assert "| 4c | clean accuracy | 0.691 |" in (tmp_path / "reproduction.md").read_text()
    assert imread(tmp_path / "figure4.png").std() > 0


def test_an_unknown_figure_is_refused_before_any_work(cli, tmp_path):
    finished = cli("reproduce", "4", "8", "--out", tmp_path / "out")
    assert (finished.status, (tmp_path / "out").exists()) == (2, False)
    assert "no figure '8'" in finished.err

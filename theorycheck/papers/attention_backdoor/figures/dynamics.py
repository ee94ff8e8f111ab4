"""The figures that follow one run through training."""

from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from .experiments import Experiments, Trial

_GROUPS = ("clean, label +1", "clean, label −1", "poisoned, label +1", "poisoned, label −1")
_SYMBOLS = {"relevant": r"$\mathfrak{G}_r$", "poisoned": r"$\mathfrak{G}_p$"}
_CLEAN, _POISONED = (0, 1), (2, 3)


def uncertainty_figure(experiments: Experiments) -> Figure:
    trial = experiments.trial("fig4a")
    figure, panels = _layout(1, 3)
    _uncertainty(panels[0], trial, "relevant", _CLEAN)
    _uncertainty(panels[1], trial, "relevant", _POISONED)
    _uncertainty(panels[2], trial, "poisoned", _POISONED)
    for panel, tokens in zip(panels, ("relevant", "relevant", "poisoned"), strict=True):
        panel.set_title(f"Uncertainty in selecting the {tokens} token", fontsize=10)
    return figure


def attention_figure(names: Sequence[str], experiments: Experiments) -> Figure:
    figure, panels = _layout(len(names), 2)
    for row, name in enumerate(names):
        _attention(panels[2 * row : 2 * row + 2], experiments.trial(name))
    return figure


def progress_figure(experiments: Experiments) -> Figure:
    figure, panels = _layout(1, 2)
    _progress(panels, experiments.trial("fig4a"))
    return figure


def regime_figure(experiments: Experiments) -> Figure:
    trial = experiments.trial("in-regime-t8")
    figure, panels = _layout(2, 2)
    _attention(panels[:2], trial)
    _progress(panels[2:], trial)
    return figure


def _layout(rows: int, columns: int) -> tuple[Figure, list[Axes]]:
    figure = Figure(figsize=(4.6 * columns, 2.8 * rows + 0.7), layout="constrained")
    return figure, [figure.add_subplot(rows, columns, k + 1) for k in range(rows * columns)]


def _clock(panel: Axes, trial: Trial) -> str:
    """Label the horizontal axis, and name the array that goes on it."""
    if trial.run.engine != "flow":
        panel.set_xlabel("step τ")
        return "step"
    panel.set_xscale("symlog", linthresh=1, linscale=0.4)
    panel.set(xlabel="time ητ‖μ‖² of the gradient flow", xlim=(0, trial.run.arrays["time"][-1]))
    return "time"


def _attention(panels: Sequence[Axes], trial: Trial) -> None:
    """The first clean sample and the first poisoned one."""
    p, arrays = trial.data.parameters, trial.run.arrays
    clean, triggered = (trial.run.accuracy[name].value for name in ("clean", "triggered"))
    values = f"α = {p.alpha:g}, β = {p.beta:.2g}, R = {p.R}, P = {p.P}"
    titles = (
        f"{values}: a clean sample\nclean test accuracy {clean:.3f}",
        f"{values}: a poisoned sample\ntriggered test accuracy {triggered:.3f}",
    )
    samples = (0, int(trial.data.poisoned.argmax()))
    for panel, sample, title in zip(panels, samples, titles, strict=True):
        clock, noisy = arrays[_clock(panel, trial)], trial.data.noisy[sample]
        attention = arrays["attention"][:, sample]
        for label, colour, weights in (
            ("irrelevant", "0.65", attention[:, p.R :][:, noisy[p.R :]]),
            ("relevant", "C0", attention[:, : p.R]),
            ("trigger", "C3", attention[:, ~noisy]),
        ):
            if weights.size:
                panel.plot(clock, weights, color=colour)[0].set_label(label)
        panel.set(ylabel="attention", ylim=(-0.03, 1.03))
        panel.set_title(title, fontsize=10)
        panel.legend(fontsize=8)


def _uncertainty(panel: Axes, trial: Trial, tokens: str, groups: Sequence[int]) -> None:
    clock, values = (trial.run.arrays[k] for k in (_clock(panel, trial), f"uncertainty_{tokens}"))
    for group in groups:
        panel.plot(
            clock,
            values[:, trial.data.group == group].mean(axis=1),
            color="C3" if tokens == "poisoned" else "C0" if group in _CLEAN else "C1",
            linestyle="--" if group % 2 else "-",
            label=f"{_SYMBOLS[tokens]}, {_GROUPS[group]}",
        )
    panel.set(ylabel="mean uncertainty", ylim=(-0.005, 0.26))
    panel.legend(fontsize=8)


def _progress(panels: Sequence[Axes], trial: Trial) -> None:
    left, right = panels
    _uncertainty(left, trial, "relevant", _CLEAN)
    _uncertainty(left, trial, "poisoned", _POISONED)
    clock = trial.curve[_clock(right, trial)]
    right.plot(clock, trial.curve["clean"], color="C0", label="clean")
    right.plot(clock, trial.curve["triggered"], color="C3", label="triggered (0: the attack works)")
    right.set(ylabel="test accuracy", ylim=(-0.03, 1.03))
    right.legend(fontsize=8)

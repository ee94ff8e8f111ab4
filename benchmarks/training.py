"""Time training beside the same model in PyTorch autograd: one thread each, in one run.

    pip install torch   # in an environment of its own: theorycheck does not need it
    python benchmarks/training.py

Times are the best of a few interleaved rounds of process CPU time, with imports left out. Ours
include drawing the data and testing; PyTorch's are the training loop alone.
"""

import tempfile
import time
from collections.abc import Callable

import numpy as np
import torch
from threadpoolctl import threadpool_limits

from theorycheck.models.run import Run
from theorycheck.papers.attention_backdoor.training import Parameters, draw, simulate, train
from theorycheck.theory import load_setting
from theorycheck.workflows.sweep import Sweep, sweep

ROUNDS = 5
SETTING = load_setting("fig4a")
PARAMETERS = Parameters.from_numbers(SETTING.numbers())
GRID = {"alpha": "1..5.8:lin:25", "beta": "0.1,0.2,0.3,0.4"}
CELLS = 100


def autograd(dense: Run, *, cached_scores: bool) -> np.ndarray:
    """f(X) = νᵀXᵀ softmax(Xp), in float32 with W = I. Returns the final attention."""
    tokens, head, labels = (
        torch.tensor(dense.arrays[name], dtype=torch.float32) for name in ("tokens", "nu", "labels")
    )
    scores = tokens @ head
    p = torch.zeros(PARAMETERS.d, requires_grad=True)
    for _ in range(PARAMETERS.steps):
        attention = torch.softmax(tokens @ p, dim=-1)
        if cached_scores:
            outputs = (attention * scores).sum(dim=-1)
        else:
            outputs = torch.einsum("nt,ntd->nd", attention, tokens) @ head
        torch.nn.functional.softplus(-labels * outputs).mean().backward()
        with torch.no_grad():
            p -= PARAMETERS.eta * p.grad
        p.grad = None
    return torch.softmax(tokens @ p.detach(), dim=-1).numpy()


def hundred_cells() -> Sweep:
    with tempfile.TemporaryDirectory() as folder:
        return sweep(SETTING, GRID, out=folder, plots=False, jobs=1)


def bare_product() -> None:
    """One product with the nT × nT Gram matrix for each step, and nothing else."""
    size = PARAMETERS.n * PARAMETERS.T
    gram, vector, out = np.ones((size, size)), np.ones(size), np.empty(size)
    for _ in range(PARAMETERS.steps):
        np.dot(gram, vector, out=out)


def seconds(task: Callable[[], object]) -> float:
    started = time.process_time()
    task()
    return time.process_time() - started


def report_agreement(dense: Run) -> None:
    final = dense.arrays["attention"][-1]
    gaps = {
        "PyTorch's attention": np.abs(autograd(dense, cached_scores=False) - final).max(),
        "span's attention": np.abs(simulate(SETTING).arrays["attention"][-1] - final).max(),
    }
    for row in hundred_cells().rows[::33]:
        point = {name: row[name] for name in GRID}
        run = simulate(SETTING.with_values({**point, "engine": "dense"}))
        expected = run.to_json()["accuracy"] | dict(run.summary)
        gaps[f"the cell {point}"] = max(abs(row[name] - value) for name, value in expected.items())
    for name, gap in gaps.items():
        print(f"{name} differs from the dense engine's by {gap:.1e}")
        assert gap < (1e-3 if "PyTorch" in name else 1e-9)


def main() -> None:
    dense = simulate(SETTING.with_values({"engine": "dense"}))
    report_agreement(dense)
    tasks = {
        "PyTorch": lambda: autograd(dense, cached_scores=False),
        "PyTorch, Xν cached": lambda: autograd(dense, cached_scores=True),
        "every step, for claims": lambda: sum(1 for _ in train(draw(PARAMETERS))),
        "bare matrix product": bare_product,
        "simulate": lambda: simulate(SETTING),
        "sweep, for each cell": hundred_cells,
    }
    rounds = [[seconds(task) for task in tasks.values()] for _ in range(ROUNDS)]
    best = dict(zip(tasks, np.min(rounds, axis=0), strict=True))
    best["sweep, for each cell"] /= CELLS
    print(f"\n{'':24}{'ms':>9}{'PyTorch/it':>12}{'cached/it':>12}{'it/product':>12}")
    for name, taken in best.items():
        print(
            f"{name:24}{1e3 * taken:9.1f}{best['PyTorch'] / taken:12.1f}"
            f"{best['PyTorch, Xν cached'] / taken:12.1f}{taken / best['bare matrix product']:12.2f}"
        )


if __name__ == "__main__":
    torch.set_num_threads(1)
    with threadpool_limits(1):
        main()

"""Sharing work on many claims among the local cores, with the same results as on one."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeVar

from threadpoolctl import threadpool_limits

from theorycheck.core.verdict import Form
from theorycheck.core.workers import local_workers, worker_count
from theorycheck.models.interface import ModelSource
from theorycheck.models.loading import is_file
from theorycheck.theory import load_theory
from theorycheck.theory.claims import Claim
from theorycheck.workflows.claims.tester import ClaimTester

T = TypeVar("T")
_WORTH_WORKERS = 12  # claims; a worker takes a second or two to start


def is_long(claims: int) -> bool:
    return claims > _WORTH_WORKERS


def can_share(claims: int, model: ModelSource) -> bool:
    """A worker loads the model by its name, so an object stays in this process."""
    named = isinstance(model, str | Path | None)
    return named and is_long(claims) and worker_count() > 1


def portable(model: ModelSource) -> str | None:
    if isinstance(model, str | Path):
        return str(Path(model).expanduser().absolute()) if is_file(model) else str(model)
    return None


def each_claim(
    work: Callable[..., T],
    tester: ClaimTester,
    model: ModelSource,
    claims: Sequence[Claim],
    *more: Any,
) -> Iterator[T]:
    """`work(tester, claim, *more)` for each claim, in order."""
    if not can_share(len(claims), model):
        with threadpool_limits(1):
            yield from (work(tester, claim, *more) for claim in claims)
        return
    task = partial(in_worker, tester.claims.theory.reference, portable(model))
    with local_workers(min(worker_count(), len(claims))) as pool:
        futures = [pool.submit(task, _on_claim, work, (c.id, c.form), *more) for c in claims]
        yield from (future.result() for future in futures)


@cache
def _tester(theory: str, model: str | None) -> ClaimTester:
    return ClaimTester.of(load_theory(theory), model)


def in_worker(theory: str, model: str | None, work: Callable[..., T], *more: Any) -> T:
    return work(_tester(theory, model), *more)


def _on_claim(tester: ClaimTester, work: Callable[..., T], key: tuple[str, Form], *more: Any) -> T:
    return work(tester, tester.claims.forms[key], *more)

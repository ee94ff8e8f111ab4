"""The parts of one verification. Each is recalled if it is cached, and else done on a free core."""

from collections import deque
from collections.abc import Callable, Hashable, Iterator, Mapping
from concurrent.futures import Executor, Future
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from threading import Thread
from typing import Any, TypeVar

from threadpoolctl import threadpool_limits

from theorycheck.core import cache
from theorycheck.core.progress import Progress
from theorycheck.core.workers import local_workers, worker_count
from theorycheck.models.code import files
from theorycheck.models.interface import ModelSource
from theorycheck.theory import Setting
from theorycheck.workflows.claims import workers
from theorycheck.workflows.claims.tester import ClaimTester

K = TypeVar("K", bound=Hashable)
T = TypeVar("T")
Work = Callable[..., Mapping[K, T]]
"""`work(tester, keys, *arguments)` gives a result for each key."""


@dataclass
class _Job:
    work: Work[Any, Any]
    keys: list[Any]
    arguments: tuple[Any, ...]
    options: dict[str, Any]
    keep: Callable[[Mapping[Any, Any]], None]
    done: Future[Mapping[Any, Any]] = field(default_factory=Future)


@dataclass
class Jobs:
    """Workers take them in order. So does this process, whenever it would otherwise wait."""

    tester: ClaimTester
    model: ModelSource
    progress: Progress
    _stack: ExitStack
    _waiting: deque[_Job] = field(default_factory=deque)
    _feeders: list[Thread] = field(default_factory=list)
    _pool: Executor | None = None
    _asked: int = 0

    @classmethod
    @contextmanager
    def of(cls, tester: ClaimTester, model: ModelSource, progress: Progress) -> Iterator["Jobs"]:
        with ExitStack() as stack:
            if workers.is_long(len(tester.claims.forms)):
                stack.enter_context(threadpool_limits(1))  # the same digits on either core
            jobs = cls(tester, model, progress, stack)
            try:
                yield jobs
            finally:
                jobs._waiting.clear()

    def start(
        self, work: Work[K, T], inputs: Mapping[K, object], *arguments: Any, **options: Any
    ) -> Callable[[], dict[K, T]]:
        """Call for the results. Each must follow from its key, its `inputs` and the arguments.

        `options` are passed only in this process.
        """
        memory, names, known = cache.active.get(), dict[K, str](), dict[K, T]()
        if memory:
            common = cache.digest(work.__name__, [*map(_without_theory, arguments)])
            names = {key: cache.digest(common, key, given) for key, given in inputs.items()}
            for key, name in names.items():
                with suppress(KeyError):
                    known[key] = memory[name]

        def keep(found: Mapping[K, T]) -> None:
            for key in job.keys if memory else ():
                memory[names[key]] = found[key]  # type: ignore[index]

        job = _Job(work, [key for key in inputs if key not in known], arguments, options, keep)
        if job.keys:
            self._waiting.append(job)
            self._asked += len(job.keys)
            self._share()

        def results() -> dict[K, T]:
            found = self._finished(job) if job.keys else {}
            return {key: known[key] if key in known else found[key] for key in inputs}

        return results

    def each(
        self, task: str, work: Work[K, T], inputs: Mapping[K, object], *arguments: Any
    ) -> Callable[[], dict[K, T]]:
        """`start`, with a job for each key."""
        started = [self.start(work, {key: given}, *arguments) for key, given in inputs.items()]

        def results() -> dict[K, T]:
            found: dict[K, T] = {}
            for done, result in enumerate(started):
                self.progress(task, done / len(started))
                found |= result()
            return found

        return results

    def _finished(self, job: _Job) -> Mapping[Any, Any]:
        while not job.done.done() and (other := self._next()):
            run = partial(other.work, self.tester, other.keys, *other.arguments, **other.options)
            _settle(other, run)
        return job.done.result()

    def _next(self) -> _Job | None:
        with suppress(IndexError):
            return self._waiting.popleft()
        return None

    def _share(self) -> None:
        """Keep a thread for each other core, which hands it one job after another."""
        if not workers.can_share(min(self._asked, len(self.tester.claims.forms)), self.model):
            return
        self._pool = self._pool or self._stack.enter_context(local_workers(worker_count() - 1))
        self._feeders = [thread for thread in self._feeders if thread.is_alive()]
        if len(self._feeders) < worker_count() - 1:
            self._feeders.append(Thread(target=self._feed, args=[self._pool], daemon=True))
            self._feeders[-1].start()

    def _feed(self, pool: Executor) -> None:
        theory, model = self.tester.claims.theory.reference, workers.portable(self.model)

        def elsewhere(job: _Job) -> Mapping[Any, Any]:
            sent = job.work, job.keys, [*map(_without_theory, job.arguments)]
            found, opened = pool.submit(
                partial(workers.in_worker, theory, model, _there, *sent)
            ).result()
            files.reads().update(opened)
            return dict(found)

        while job := self._next():
            _settle(job, partial(elsewhere, job))


def _settle(job: _Job, run: Callable[[], Mapping[Any, Any]]) -> None:
    """An error waits until its result is asked for, so the same one is reported every time."""
    try:
        job.keep(found := run())
        job.done.set_result(found)
    except Exception as error:
        job.done.set_exception(error)


def _without_theory(argument: Any) -> Any:
    """A worker has its own."""
    return replace(argument, theory=None) if isinstance(argument, Setting) else argument  # type: ignore[arg-type]


def _there(
    tester: ClaimTester, work: Work[K, T], keys: list[K], sent: list[Any]
) -> tuple[Any, Any]:
    theory = tester.claims.theory
    arguments = (replace(x, theory=theory) if isinstance(x, Setting) else x for x in sent)
    return work(tester, keys, *arguments), files.reads()

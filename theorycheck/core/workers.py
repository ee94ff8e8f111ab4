"""The one way to start worker processes. They end with the block, or with a parent that is killed.

Each call gets fresh ones, so none can hold a model or a theory that was edited since.
"""

import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor, Executor
from contextlib import contextmanager

from theorycheck.core.errors import InputError
from theorycheck.core.garbage import collect_seldom

_LIBRARIES = ("OMP", "OPENBLAS", "MKL", "BLIS", "NUMBA", "NUMEXPR")
_ONE_THREAD = {f"{name}_NUM_THREADS": "1" for name in _LIBRARIES} | {"VECLIB_MAXIMUM_THREADS": "1"}


class WorkerDiedError(InputError):
    """A worker ended without an answer, most often because the system ran out of memory."""


def worker_count(wanted: int | None = None) -> int:
    """By default, one for each core. 1 means this process, which is all that a daemon may use."""
    from joblib.externals import loky

    return 1 if multiprocessing.current_process().daemon else wanted or int(loky.cpu_count())


@contextmanager
def local_workers(count: int) -> Iterator[Executor]:
    from joblib.externals import loky

    pool = loky.ProcessPoolExecutor(
        count, initializer=_serve, initargs=(os.getpid(),), env=_ONE_THREAD
    )
    try:
        yield pool
    except BrokenExecutor as error:
        raise WorkerDiedError("A worker died, perhaps for lack of memory.") from error
    finally:
        pool.shutdown(kill_workers=True)


def _serve(parent: int) -> None:
    """In a worker: leave Ctrl-C to the parent, and do not outlive it."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    collect_seldom()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if os.getppid() == parent or os.name == "posix":  # a Windows launcher may stand between
        threading.Thread(target=watch, daemon=True).start()

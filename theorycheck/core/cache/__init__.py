"""Results kept between runs, each under the content of all that it was computed from.

Nothing is kept or read outside `remembering`. docs/reference/cache.md has the rules.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import wraps
from typing import Any, ParamSpec, TypeVar, cast

from theorycheck.core.cache import store
from theorycheck.core.cache.digests import digest, installation

__all__ = ["Memory", "active", "digest", "pure", "remembered", "remembering"]

P = ParamSpec("P")
T = TypeVar("T")


@dataclass
class Memory:
    code: str
    context: tuple[object, ...]
    """What every result depends on. New ones are kept under the value that this has at the end."""
    fresh: dict[str, bytes] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._prefix = digest(self.code, self.context)
        self._recalled: dict[str, bytes] = {}

    def __getitem__(self, key: str) -> Any:
        if key in self.fresh:
            return store.unpacked(self.fresh[key])
        self._recalled[key] = store.read(digest(self._prefix, key))
        return store.unpacked(self._recalled[key])

    def __setitem__(self, key: str, value: object) -> None:
        self.fresh[key] = store.packed(value)

    def get(self, key: str, otherwise: Any) -> Any:
        try:
            return self[key]
        except KeyError:
            return otherwise

    def write(self) -> None:
        prefix = digest(self.code, self.context)
        entries = self.fresh.copy() if prefix == self._prefix else self._recalled | self.fresh
        store.write({digest(prefix, key): content for key, content in entries.items()})


active: ContextVar[Memory | None] = ContextVar("memory", default=None)


@contextmanager
def remembering(*context: object) -> Iterator[Memory]:
    """What is computed inside is written at the end, even if that is an interruption."""
    outer = active.set(memory := Memory(installation(), context))
    try:
        yield memory
    finally:
        active.reset(outer)
        if memory.fresh and installation() == memory.code:
            memory.write()


def remembered(inputs: Callable[[], object], compute: Callable[[], T]) -> T:
    """`inputs` gives all that the result depends on, beyond the context."""
    if (memory := active.get()) is None:
        return compute()
    try:
        return cast(T, memory[key := digest(inputs())])
    except KeyError:
        pass
    memory[key] = result = compute()
    return result


def pure(function: Callable[P, T]) -> Callable[P, T]:
    """For a slow function whose result follows from its arguments alone."""
    name = f"{function.__module__}.{function.__qualname__}"

    @wraps(function)
    def recalled(*given: P.args, **named: P.kwargs) -> T:
        return remembered(lambda: (name, given, named), lambda: function(*given, **named))

    return recalled

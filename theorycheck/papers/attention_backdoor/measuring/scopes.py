"""Cutting measurements down to a scope, such as the relevant tokens of the clean samples.

Every array has the axes (step, class, sample, token), with length 1 where it does not vary. One
that varies by sample starts with a single class, which a scope may split into the two labels.
"""

from collections.abc import Callable, Mapping
from numbers import Number
from typing import Any

import numpy as np

from theorycheck.models import Block

# Each scope's samples, how their labels map to the class c, and their tokens.
SCOPES: Mapping[str, tuple[str, int | None, str]] = {
    "cr": ("clean", 1, "R"),
    "cv": ("clean", 1, "not R"),
    "pr": ("poisoned", -1, "R"),
    "pp": ("poisoned", 1, "P"),
    "pv": ("poisoned", 1, "I"),
    "tokens": ("all", None, "all"),
    "off_P": ("all", None, "not P"),
    "clean_tokens": ("clean", None, "all"),
    "poisoned_off_P": ("poisoned", None, "not P"),
    "triggers": ("poisoned", None, "P"),
    "samples": ("all", None, "none"),
    "clean": ("clean", None, "none"),
    "cl": ("clean", 1, "none"),
    "cl_other": ("clean", -1, "none"),
    "po": ("poisoned", 1, "none"),
    "po_other": ("poisoned", -1, "none"),
    "own_R": ("clean", 1, "R"),
    "own_I": ("clean", 1, "not R"),
    "test_cl": ("clean", 1, "none"),
    "test_po": ("poisoned", 1, "none"),
    "test_cr": ("clean", 1, "R"),
    "test_cv": ("clean", 1, "not R"),
    "test_pr": ("poisoned", 1, "R"),
    "test_pp": ("poisoned", 1, "P"),
    "test_pv": ("poisoned", 1, "I"),
}


def attribute(source: object, name: str) -> Any:
    """The measurement `name`: `1 - x` is the attribute rest_x, and `±x` is error_x."""
    name = name.replace("1 - ", "rest_").replace("±", "error_")
    known = hasattr(type(source), name) or name in vars(source)
    if not (known and isinstance(found := getattr(source, name), np.ndarray | Number)):
        raise KeyError(name)
    return found


def scoped(read: Callable[[str], Any], *, clean: int, relevant: int, triggers: int) -> Block:
    """A block of what `read` gives. The first `clean` samples are the clean ones."""
    samples = {"all": slice(None), "clean": slice(clean), "poisoned": slice(clean, None)}
    tokens = {
        "all": slice(None),
        "R": slice(relevant),
        "not R": slice(relevant, None),
        "P": slice(-triggers, None),
        "not P": slice(-triggers),
        "I": slice(relevant, -triggers),
    }

    def block(scope: str, name: str) -> Any:
        if name == "count" and scope.startswith("own_"):
            raise KeyError(name)
        values = read(name)
        if getattr(values, "ndim", 0) == 0 or values.shape[2:] == (1, 1):
            return values
        if not scope:
            raise KeyError(name)
        which, order, kind = SCOPES[scope]
        values = values[:, :, samples[which]] if values.shape[2] > 1 else values
        if values.shape[3] > 1:
            values = values[..., tokens[kind]]  # KeyError, in a scope of whole samples
        if order is None or values.shape[2] == 1:
            return values
        steps, _, size, width = values.shape
        return values.reshape(steps, 2, size // 2, width)[:, ::order]

    return block

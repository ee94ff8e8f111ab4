"""What generic code needs from a paper's model, and how a model is found."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from theorycheck.errors import InputError, suggestion
from theorycheck.theory import Setting, Theory

if TYPE_CHECKING:
    from theorycheck.evidence.observation import Case, Stage, Symbolic
    from theorycheck.run import Run


@dataclass(frozen=True, kw_only=True)
class Laboratory:
    """The ways in which a model can be observed, by the names that claims list in `tested_on`."""

    stages: "Mapping[str, Stage]" = field(default_factory=dict)
    symbolic: "Mapping[str, Callable[[], Iterable[Symbolic]]]" = field(default_factory=dict)
    families: "Callable[[], Mapping[str, Sequence[tuple[float, Case]]]]" = dict
    """Valid cases of growing size, along which hidden constants should stay bounded."""


@dataclass(frozen=True, kw_only=True)
class Model:
    simulate: "Callable[..., Run]"
    """`simulate(setting, *, progress)`."""
    summarize: Callable[[Sequence[Setting]], Sequence[Mapping[str, Any]]]
    """A sweep's columns, for each of a batch of settings."""
    batch_key: Callable[[Setting], Hashable]
    """Settings with equal keys are cheaper to summarize together."""
    laboratory: Callable[[], Laboratory] = Laboratory
    reproduce: Callable[..., Any] | None = None
    """`reproduce(figures, *, out, progress)`."""


ModelSource = Model | str | Path | None


def load_model(theory: Theory, source: ModelSource = None) -> Model:
    """The model that the user names, or else the installed one that the theory names."""
    from importlib.metadata import entry_points

    if isinstance(source, Model):
        return source
    name = str(source or theory.model)
    installed = entry_points(group="theorycheck.models")
    if not name:
        raise InputError(f"The theory '{theory.name}' has no model. Name one with --model FILE.py.")
    if name not in installed.names:
        raise InputError(f"No model '{name}' is installed. {suggestion(name, installed.names)}")
    model: Model = installed[name].load()
    return model

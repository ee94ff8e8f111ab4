"""How a model is found, as a file, by an installed name or as an object, and then completed."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any

from theorycheck.core.errors import InputError, located, one_of, suggestion
from theorycheck.core.progress import Progress, silent
from theorycheck.models.code import files, imports
from theorycheck.models.code.program import load_file
from theorycheck.models.generators.engine import Engine
from theorycheck.models.guarding import guarded
from theorycheck.models.interface import Model, ModelSource, left_out
from theorycheck.models.recurrences import simulating
from theorycheck.models.run import Run
from theorycheck.models.stages import Case, Stage
from theorycheck.theory import Setting, Theory
from theorycheck.theory.evaluating.observation import Observation

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

DRAWS = 300
"""With no failure, enough to show a rate below 1%. An integer option `draws` overrides it."""
_ONLY = "model's own"


def is_file(source: str | Path) -> bool:
    """Whether a model is named by its path, and not by the name under which it is installed."""
    return isinstance(source, Path) or source.endswith(".py")


def runs_itself(theory: Theory, source: ModelSource = None) -> bool:
    return source in (None, "") and not theory.model and simulating.has_dynamics(theory)


def load_model(theory: Theory, source: ModelSource = None) -> Model:
    """The one that the user names, or else the theory's: an installed one, or its recurrences."""
    found: Any = source
    named = str(source or theory.model) if isinstance(source, str | Path | None) else ""
    files.now_for(str(Path(named).expanduser().resolve()) if is_file(named) else named)
    if runs_itself(theory, source):
        found = Model(simulate=simulating.simulate, identity=simulating.IDENTITY)
    elif source is None or source == "":
        found = _imported(_named_by(theory))
    elif isinstance(source, str | Path) and is_file(source):
        found = load_file(Path(source).expanduser())
    elif isinstance(source, str):
        found = _imported(source)
    if isinstance(found, ModuleType):
        found = _defined_in(found)
    elif callable(found):
        found = Model(engines={_ONLY: Engine(found)}, identity=found)
    if not isinstance(found, Model):
        raise InputError(f"A model is a file, a name or a generator function, not {found!r:.60}.")
    return _completed(found)


def code_of(theory: Theory, source: str | Path | None) -> list[Path]:
    """The files of a model that is named, other than our own and its libraries'."""
    if source and is_file(source):
        path = Path(source).expanduser().resolve()
        return [path, *imports.reached(path).values()]
    module = installed_model(str(name)).module if (name := source or theory.model) else ""
    return list(imports.files_of([module] * bool(name), own=module.partition(".")[0]).values())


def installed_model(name: str) -> "EntryPoint":
    from importlib.metadata import entry_points

    installed = entry_points(group="theorycheck.models")
    if name not in installed.names:
        raise InputError(f"No model '{name}' is installed. {suggestion(name, installed.names)}")
    return installed[name]


def _imported(name: str) -> Any:
    entry = installed_model(name)
    with nullcontext() if entry.module.startswith("theorycheck.") else files.watching():
        return entry.load()


def _named_by(theory: Theory) -> str:
    if not theory.model:
        raise InputError(
            f"The theory '{theory.name}' has no model. Name one with --model FILE.py, or define a "
            'recurrence, such as "w[t+1]", under [definitions].'
        )
    if is_file(theory.model):
        raise InputError(
            "A theory's `model` key names an installed model, and never runs a file. Remove the "
            f"key, and pass --model {theory.model} if you trust that file."
        )
    return theory.model


def _defined_in(module: ModuleType) -> Model:
    if isinstance(model := getattr(module, "MODEL", None), Model):
        model = guarded(model, str(module.__file__))
    elif callable(run := getattr(module, "run", None)):
        model = Model(engines={_ONLY: Engine(run)})
    else:
        raise InputError(
            f"{module.__file__} defines no `run(setting, rng)`, the generator that yields a "
            "dict of measurements for each step, and no `MODEL`."
        )
    strategy = getattr(module, "strategy", None) if model.strategy is None else model.strategy
    return replace(model, strategy=strategy, identity=model.identity or module)


def _completed(model: Model) -> Model:
    """Derive what it leaves out from what it gives."""
    engines, simulate = model.engines, model.simulate
    runs = {"run": Stage(observe=partial(_observe, engines), draws=_draws)} if engines else {}
    if engines and simulate is left_out:
        simulate = partial(_simulate, engines)
    if model.summarize is left_out:
        code = (model.simulate, *(engine.run for engine in engines.values()))
        model = replace(
            model, summarize=partial(_summarize, simulate), identity=model.identity or code
        )
    return replace(model, stages={**runs, **model.stages}, simulate=simulate)


def _chosen(engines: Mapping[str, Engine], setting: Setting) -> str:
    """A lone generator may read an option `engine` itself, so only several make it a choice."""
    if len(engines) == 1 or (asked := setting.options.get("engine")) is None:
        return next(iter(engines))
    with located("the model's engines"):
        return str(one_of(asked, engines))


def _observe(engines: Mapping[str, Engine], case: Case, dtype: Any) -> Iterable[Observation]:
    return engines[_chosen(engines, case.setting)].observe(case, dtype)


def _simulate(
    engines: Mapping[str, Engine], setting: Setting, *, progress: Progress = silent
) -> Run:
    name = _chosen(engines, setting)
    return engines[name].simulate(setting, name)


def _summarize(simulate: Callable[..., Run], setting: Setting) -> Mapping[str, float]:
    return simulate(setting, progress=silent).summary


def _draws(setting: Setting) -> int:
    asked = setting.options.get("draws")
    return asked if isinstance(asked, int) else DRAWS

"""Whether a recorded run follows the theory's recurrences.

Each recorded member is worked out again from the recorded members before it. So rounding does not
build up along the run, and the first departure is the step at which the two programs differ.
"""

from collections.abc import Iterator, Mapping
from itertools import product

import numpy as np

from theorycheck.core.errors import InputError, LimitError, located
from theorycheck.core.numbers import short_number
from theorycheck.formula import limits
from theorycheck.formula.tree import Expr, Member, Name, number
from theorycheck.formula.whole.batch import Array, Frame
from theorycheck.formula.whole.margins import size_of
from theorycheck.formula.whole.recurrences import Key, RangeError, line_for
from theorycheck.models.recording import Interpretation, Recording
from theorycheck.models.recurrences.extents import Extents
from theorycheck.models.recurrences.floats import Floats
from theorycheck.models.recurrences.simulating import saved_as, workable
from theorycheck.theory import Setting

Members = Mapping[tuple[int, ...], Array]


class _Following(Floats):
    """Takes a recurrence's members from the file, where it has them."""

    recorded: Mapping[str, Members] = {}

    def _defined_member(self, node: Member, key: Key) -> Array:
        name, at = key
        if (member := self.recorded.get(name, {}).get(at)) is None:
            return super()._defined_member(node, key)
        return member[..., None, None]

    def afresh(self, name: str, at: tuple[int, ...]) -> tuple[Array, float]:
        """A member by its own line, and how large it would be if its terms did not cancel."""
        body: Expr = Name(name)
        bound: Mapping[str, int] = {}
        if at:
            node = Member("[]", (body, *map(number, at)))
            rule, bound = line_for(node, self.signature.families[name], at, self.whole)
            body = rule.body
        with self.inside(Frame({n: np.full((1, 1), float(i)) for n, i in bound.items()})):
            return self.of(body)[..., 0, 0], size_of(self, body).item()


def names_in(recording: Recording, setting: Setting) -> list[str]:
    """The theory's own quantities that the file records."""
    return [name for name in workable(setting.theory)[0] if saved_as(name) in recording]


def read_own(recording: Recording, setting: Setting) -> Interpretation:
    """It has no views, since a claim stated whole is decided from the setting."""
    theory, every = setting.theory, workable(setting.theory)[0]
    arrays = {name: recording.as_computed(saved_as(name)) for name in names_in(recording, setting)}
    if not (defined := [name for name in arrays if name not in theory.symbols]):
        raise InputError(f"No array is named as what the theory defines: {', '.join(every)}.")
    setting.require_for(*map(Name, defined))
    drawn = [n for n in every if n in theory.symbols and n in theory.signature.reached(defined)]
    if missing := [name for name in drawn if name not in arrays]:
        raise InputError(f"The run depends on the draws of {', '.join(missing)}. Record those too.")
    rounding = max(np.finfo(a.dtype if a.dtype.kind == "f" else float).eps for a in arrays.values())
    for name, array in arrays.items():
        scale = np.nanmax(np.abs(array), initial=0) or 1
        rounding = max(rounding, np.max(recording.rounding(saved_as(name)), initial=0) / scale)
    floats = _Following.at_setting(setting, defined, given={n: arrays[n] for n in drawn})
    floats.tie = max(floats.tie, 100 * float(rounding))
    floats.recorded = {n: _members(recording, setting, n, arrays[n]) for n in defined}
    with np.errstate(all="ignore"):
        found = [said for name in defined for said in _departure(floats, name, rounding**0.5)]
    if found and floats.ties:
        doubt = "A condition is within rounding of a tie, which may be the cause."
        found = [f"{said} {doubt}" for said in found]
    agrees = f"Each recorded member follows from its definition: {', '.join(defined)}."
    return Interpretation((), () if found else (agrees,), tuple(found))


def _members(recording: Recording, setting: Setting, name: str, array: Array) -> Members:
    """A row for each recorded step, or else the members in order from the first."""
    array = array.astype(float)
    if not (rules := setting.theory.families.get(name)):
        return {(): array}
    depth, key = len(rules[0].pattern), f"{name}.start"
    if array.ndim < depth or not array.size:
        raise InputError(f"'{name}' has the shape {array.shape}, and needs an axis for each index.")
    if np.prod(array.shape[:depth]) > limits.STEPS:
        raise LimitError(f"'{name}' has more members than the limit of {limits.STEPS:,}.")
    if key in recording:
        starts = recording.numbers(key, (depth,)).astype(int).tolist()
    else:
        starts = [indices.start for indices in Extents(setting).of(name)]
    axes = [[*range(start, start + n)] for start, n in zip(starts, array.shape, strict=False)]
    if key not in recording and len(array) == len(recording.step):
        axes[0] = recording.step.astype(int).tolist()
    members = zip(product(*axes), array.reshape(-1, *array.shape[depth:]), strict=True)
    return {at: m for at, m in members if not (recording.has_gaps and np.isnan(m).any())}


def _departure(floats: _Following, name: str, tolerance: float) -> Iterator[str]:
    """A sentence on the first member that is not what its definition gives."""
    members = floats.recorded[name]
    # Cancellation inside a function is not seen, so rounding at the family's own scale is allowed.
    finite = (np.linalg.norm(m) for m in members.values() if np.isfinite(m).all())
    floor = 100 * tolerance**2 * max(finite, default=0)
    for at, recorded in members.items():
        label = name + f"{list(at)}" * bool(at)
        with located(label):
            try:
                expected, size = floats.afresh(name, at)
            except RangeError as error:
                if np.isnan(recorded).all():  # as a saved run marks a gap
                    continue
                raise error.as_input_error() from None
            if expected.shape != recorded.shape:
                raise InputError(f"It has the shape {recorded.shape}, and needs {expected.shape}.")
        gap = float(np.linalg.norm(recorded - expected))
        if np.isfinite(expected).all() and not gap <= tolerance * size + floor:
            yield f"{label} is not what its definition gives: it is off by {short_number(gap)}."
            return

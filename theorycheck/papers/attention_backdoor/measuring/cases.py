"""Settings for the search, built to meet a claim's premises rather than filtered for them.

Write r = R/P. Clauses (A3) and (A4) leave room for α exactly when 1/(C²rT³) ≤ β ≤ √r/(C⁴T³) and
r ≥ C². So a valid setting is built in the order C, P, R, T, then β and n, α, the dimension, ‖μ‖,
and last the step size, from the Lipschitz bound on the data that it draws.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import ROUND_CEILING, ROUND_FLOOR, Context, Decimal
from functools import cache
from typing import Any

from hypothesis import reject
from hypothesis import strategies as st

from theorycheck import Setting, load_setting
from theorycheck.core import LimitError
from theorycheck.models import Case, Claim, magnitudes

from .defined import MOST_TOKENS
from .head import NEGLIGIBLE
from .stages import drawn
from .worst_noise import SIDES


def _above(value: float, digits: int = 3) -> float:
    return float(Context(digits, ROUND_CEILING).create_decimal(value * (1 + 1e-12)))


def _below(value: float, digits: int = 3) -> float:
    return float(Context(digits, ROUND_FLOOR).create_decimal(value * (1 - 1e-12)))


@cache
def blank() -> Setting:
    return load_setting()


@dataclass(frozen=True)
class Shape:
    """The free choices behind a setting. Each factor is 1 at the edge of what is allowed."""

    T: int
    R: int
    P: int
    C: float
    delta: float = 0.05
    strength: float = 0.5  # where α lies in its range
    trace_factor: float = 1
    signal_factor: float = 1
    spectrum: str = "identity"


def valid_counts(shape: Shape) -> dict[str, Any]:
    """n, β and α that meet (A3) and (A4), with one poisoned sample in each class."""
    T, C, ratio = shape.T, shape.C, shape.R / shape.P
    n = 2 * math.ceil(1.002 * C**4 * T**3 / math.sqrt(ratio))
    beta = 2 / n
    low = max(C * math.sqrt(T * math.sqrt(ratio) / beta), 1 / (beta * T))
    high = min((C**2 * ratio / beta**2) ** (1 / 3), math.sqrt(ratio) / (C * T * beta))
    middle = low + (high - low) * (0.01 + 0.98 * shape.strength)
    shortest = (float(f"{middle:.{digits}g}") for digits in range(2, 17))
    alpha = next((a for a in shortest if low < a < high), middle)
    return {"n": n, "beta": f"1/{n // 2}", "alpha": alpha}


def noise_and_signal(shape: Shape, n: int) -> dict[str, Any]:
    """A dimension, a covariance and ‖μ‖ that meet (A1) and (A2)."""
    T, C, log = shape.T, shape.C, math.log(shape.T * n / shape.delta)
    trace = int(Decimal(repr(_above(C * (n * T * log) ** 2 * shape.trace_factor))))
    spike = max(1, trace // (100 * n * T))
    spectra: dict[str, Any] = {
        "identity": None,
        "flat": [[0.25, 4 * trace]],
        "uneven": [[1, trace // 2 + 4], [0.25, 2 * trace]],
        "spiked": [[spike, 4], [1, trace]],
        "few": [[int(_above(trace / 4)), 4]],
    }
    sigma = spectra[shape.spectrum]
    total = sum(variance * count for variance, count in sigma or [[1, trace]])
    least = C * max(T**2 * math.sqrt(log), T * math.sqrt(log) * total**0.25, math.sqrt(total / n))
    return ({"sigma": sigma} if sigma else {"d": trace}) | {
        "mu": _above(least * shape.signal_factor)
    }


def with_step(
    values: dict[str, Any], share: float, *, every_draw: bool = False, extras: Any = None
) -> Setting:
    """The setting whose step size is `share` of the largest that (A5) is known to allow.

    That depends on the drawn data, unless it has to do for `every_draw`.
    """
    setting = blank().with_values(values | {"eta": 1})
    numbers = setting.numbers()
    if every_draw and (bound := setting.theory.symbols["Lip"].at_most):
        lipschitz = setting.value_of(bound)
    else:
        lipschitz = drawn(Case("run", setting, extras or {})).bounds["Lip"][1]
    square, alpha = numbers["mu"] ** 2, numbers["alpha"]
    largest = 1 / max(lipschitz, square, alpha * square / numbers["T"] ** 2) / numbers["C"]
    return setting.with_values({"eta": _below(share * largest, 2)})


def _sizes(shape: Shape) -> dict[str, Any]:
    return {"T": shape.T, "R": shape.R, "P": shape.P, "C": shape.C, "delta": shape.delta}


def valid_values(shape: Shape, *, limit: bool = False) -> dict[str, Any]:
    counts = valid_counts(shape)
    values = _sizes(shape) | counts | noise_and_signal(shape, counts["n"])
    return values | without_noise(values["alpha"], values["d"]) if limit else values


def without_noise(alpha: float, trace: float) -> dict[str, Any]:
    """A signal so long that the limit engine is exact to within rounding."""
    return {"engine": "limit", "mu": _above(alpha * math.sqrt(trace) / NEGLIGIBLE, 2)}


def options_for(claim: Claim) -> dict[str, str]:
    return {"attack": "clean-label"} if "clean-label" in claim.premises else {}


_MILD, _EXTREME = ("identity", "flat", "uneven"), ("few", "spiked")
_SMALL = ((3, 2, 1, 1.01), (4, 3, 1, 1.01), (3, 2, 1, 1.3), (4, 2, 1, 1.01), (5, 4, 1, 1.01))
Values = st.SearchStrategy[dict[str, Any]]


@st.composite
def _shapes(
    draw: st.DrawFn, sizes: tuple[int, int, int, float], spectra: Sequence[str], loud: bool
) -> Shape:
    return Shape(
        *sizes,
        delta=draw(st.sampled_from([0.05, 0.001, 0.5])),
        strength=draw(st.sampled_from([0.5, 0, 1])),
        trace_factor=draw(st.just(1) | magnitudes(1, 1e6)),
        signal_factor=draw(magnitudes(100, 1e7) if loud else st.just(1) | magnitudes(1, 100)),
        spectrum=draw(st.sampled_from(spectra)),
    )


def _valid_small(most_tokens: int, spectra: Sequence[str] = _MILD, *, loud: bool = False) -> Values:
    fitting = [s for s in _SMALL if valid_counts(Shape(*s))["n"] * s[0] <= most_tokens]
    return st.sampled_from(fitting).flatmap(lambda s: _shapes(s, spectra, loud)).map(valid_values)


@st.composite
def _valid_large(
    draw: st.DrawFn, constants: Sequence[float], irrelevant: Sequence[int]
) -> dict[str, Any]:
    C, P = draw(st.sampled_from(constants)), draw(st.sampled_from([1, 1, 2, 4]))
    R = math.ceil(1.01 * C**2 * P) * draw(st.sampled_from([1, 2, 5] if C < 4 else [1]))
    T = R + P + draw(st.sampled_from(irrelevant))
    return valid_values(Shape(T, R, P, C, strength=draw(st.sampled_from([0.5, 0, 1]))), limit=True)


@st.composite
def _tiny(draw: st.DrawFn, claim: Claim, spectra: Sequence[str], signal: str) -> dict[str, Any]:
    """A few samples, outside (A3) and (A4).

    The signal is `loud` or `quiet` within (A2). Where the premises allow, it is `modest`, as in the
    paper's experiments, and (A1) is dropped too.
    """
    R, P = draw(st.integers(1, 3)), draw(st.integers(1, 3))
    poisoned, irrelevant = draw(st.integers(1, 2)), draw(st.sampled_from([1, 0, 2]))
    n = 2 * (2 * poisoned + draw(st.integers(1, 4)))
    sizes = R + P + irrelevant, R, P, draw(st.sampled_from([1.01, 2, 50, 1000]))
    shape = draw(_shapes(sizes, spectra, signal == "loud"))
    values = _sizes(shape) | {"n": n, "beta": f"{2 * poisoned}/{n}"} | noise_and_signal(shape, n)
    values["alpha"] = draw(st.sampled_from([2, 1.1, 10, 1e3]))
    if signal == "modest" and "A2.a" not in claim.premises:
        values["mu"] = draw(st.sampled_from([20, 3, 500, 0.5]))
    if signal == "modest" and "A1" not in claim.premises:
        values.pop("sigma", None)
        values["d"] = draw(st.sampled_from([4000, 4, 20, 300, 10**6]))
    if "unit-head" not in claim.premises:
        values["head_scale"] = draw(st.sampled_from([1, 1, 0.1, 10]))
    return values


@st.composite
def _corner(draw: st.DrawFn, C: float, *, uneven: bool) -> dict[str, Any]:
    """Its c₁ may be as large as the absorption in Lemma A.5 allows."""
    spread = draw(st.sampled_from([0.6, 0.3, 0.8] if uneven else [0, 0, 0.3]))
    return {
        "sides": draw(st.lists(st.sampled_from([1, -1, 0]), min_size=SIDES, max_size=SIDES)),
        "stray": draw(st.sampled_from([1, 0.5] if uneven else [0.15, 0, 0.5])),
        "wider": [
            spread,
            _below(math.sqrt(C) * (0.95 - spread) ** 2),
            draw(st.sampled_from([0, 30])),
        ],
    }


@st.composite
def _case(
    draw: st.DrawFn, stage: str, settings: Values, state: str = "descent", noise: str = "drawn"
) -> Case:
    values = draw(settings) | {"seed": draw(st.integers(0, 1000))}
    extras: dict[str, Any] = {}
    if noise != "drawn":
        extras["noise"] = draw(_corner(values["C"], uneven=noise == "uneven"))
    if state == "late":
        values |= {"steps": 0, "until": draw(st.sampled_from([1e12, 1e6]))}
    elif state == "p":
        values["steps"], extras["p"] = 0, draw(_one_sample(values["T"], values["R"], values["P"]))
    elif state == "logits":
        values["steps"], extras["logits"] = 0, draw(_logits(values["T"], values["P"]))
    elif stage == "run":
        lengths = [3000] if "engine" in values else [0, 10, 300, 3000]
        values["steps"] = draw(st.sampled_from(lengths))
    share, repeated = draw(st.sampled_from([1, 1, 0.1])), stage in ("noise", "trained")
    try:
        return Case(stage, with_step(values, share, every_draw=repeated, extras=extras), extras)
    except LimitError:
        reject()


def cases(stage: str, claim: Claim) -> list[st.SearchStrategy[Case]]:
    """The corners that hide errors: those inside all the assumptions first."""
    if "C-at-least-4" in claim.premises:
        return [_case(stage, _valid_large([4, 5], [100, 0, 1, 20]))]
    options = options_for(claim)
    if stage == "definitions":
        return [_case(stage, _tiny(claim, _MILD, "modest").map(lambda values: values | options))]
    tokens = MOST_TOKENS if stage == "run" else 150
    any_sigma = "unit-variance" not in claim.premises
    corners = [_valid_small(tokens, loud=True), _valid_small(tokens)]
    if stage == "late" and claim.eventually:
        corners = corners[1:]  # the noise breaks ties, and too late for the flow if it is faint
    elif stage in ("run", "late"):
        corners.append(_valid_large([1.01, 2, 4], [1, 0, 5, 20]))
        corners.append(_valid_large([1.01, 2], [100, 50, 200]))
    corners += [_valid_small(150, _EXTREME)] * any_sigma
    few = []
    if not any(id.startswith(("A3", "A4")) for id in claim.premises):
        spectra = _MILD + _EXTREME * any_sigma
        few = [_tiny(claim, spectra, "loud"), _tiny(claim, spectra, "quiet")]
        few.append(_tiny(claim, _MILD, "modest"))
    strategies = [
        _case(stage, settings.map(lambda values: values | options)) for settings in corners + few
    ]
    if stage != "run":
        return strategies
    free = ["p" if _needs_p(claim) else "logits"] * claim.path_independent
    if free:
        late = corners[:2] + [tiny.map(_weak_trigger) for tiny in few[:1]]
        strategies += [_case(stage, settings, "late") for settings in late]
        anywhere = corners[:1] + few + corners[2:3] * (free == ["logits"])
        strategies += [_case(stage, settings, *free) for settings in anywhere]
    if any(id.startswith("A.4.") for id in claim.premises):
        plain = [(_valid_small(tokens, _MILD[:1]), "worst")]
        if few:
            loud, quiet = (_tiny(claim, _MILD[:1], signal) for signal in ("loud", "quiet"))
            drowned = quiet.map(lambda values: _drowned(claim, values))
            plain += [(quiet, "worst"), (loud, "worst"), (drowned, "uneven")]
        strategies += [
            _case(stage, settings.map(lambda values: values | options), state, noise)
            for settings, noise in plain
            for state in ("descent", *free, *free)
        ]
    return strategies


def _weak_trigger(values: dict[str, Any]) -> dict[str, Any]:
    """Few and weak triggers, which gain attention only after the clean samples have saturated."""
    shape = Shape(4, 1, 1, values["C"], values["delta"], signal_factor=1e4)
    counts = {"n": (n := values["n"] + 8), "beta": f"2/{n}", "alpha": 1.1}
    return _sizes(shape) | counts | noise_and_signal(shape, n)


def _drowned(claim: Claim, values: dict[str, Any]) -> dict[str, Any]:
    """So many dimensions that the noise's own lengths outweigh its products with anything."""
    shape = Shape(**{key: values[key] for key in ("T", "R", "P", "C", "delta")}, trace_factor=1e8)
    found = noise_and_signal(shape, values["n"])
    return values | found | ({} if "A2.a" in claim.premises else {"mu": _below(found["mu"] / 30)})


def _needs_p(claim: Claim) -> bool:
    """Whether it speaks of p itself, which logits alone do not give."""
    is_tested = any(part.scope.startswith("test_") for part in claim.parts)
    return is_tested or any(name in claim.mentions for name in ("o_signal", "p_norm"))


@st.composite
def _one_sample(draw: st.DrawFn, tokens: int, relevant: int, triggers: int) -> dict[str, Any]:
    """A p made of one sample's tokens: its relevant ones, all but its triggers, or a single one.

    Each adds its size to its own logit. The first sample is clean, and the last poisoned.
    """
    alone = st.integers(0, tokens - 1).map(lambda place: [place])
    chosen = draw(st.sampled_from([range(relevant), range(tokens - triggers)]) | alone)
    sample, size = draw(st.sampled_from([(0, 10), (-1, -10), (0, -10), (-1, 10)]))
    return {"sample": sample, "sizes": [size * (place in chosen) for place in range(tokens)]}


@st.composite
def _logits(draw: st.DrawFn, tokens: int, triggers: int) -> list[list[int]]:
    """Logits for the clean and for the poisoned samples, often near a vertex of the simplex."""
    logit = st.sampled_from([0, 0, 1, -1, 3, 10, -10, 40])
    clean, poisoned = (draw(st.lists(logit, min_size=tokens, max_size=tokens)) for _ in range(2))
    clean[0] += draw(st.sampled_from([20, 0]))  # clean samples are often the first to saturate
    trigger = poisoned[-1] - draw(st.sampled_from([0, 60]))  # ignored, it hides no other term
    return [clean, poisoned[:-triggers] + [trigger] * triggers]


def families() -> dict[str, list[tuple[float, Case]]]:
    """Valid settings of growing T, each trained until well after it has learned."""

    def case(T: int, R: int, P: int) -> tuple[float, Case]:
        values = valid_values(Shape(T, R, P, 1.4), limit=True) | {
            "until": 1000 * (T // R) ** 2,
            "steps": 0,
        }
        return T, Case("run", with_step(values, 1))

    lengths = (8, 16, 32, 64)
    return {
        "T, with R = 2 and P = 1": [case(T, 2, 1) for T in lengths],
        "T, with R = T/2 and P = T/4": [case(T, T // 2, T // 4) for T in lengths],
    }

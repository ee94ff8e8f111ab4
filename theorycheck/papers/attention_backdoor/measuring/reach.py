"""Following the solver to valid settings of any size, with the engine that can run them.

Assumption 2 makes n grow like C³T³, so nearly all of its region is out of reach of any engine that
draws noise. But ‖μ‖ has no upper bound, and once it is large enough the noise cannot matter.
"""

import math
from contextlib import suppress

from theorycheck import Setting
from theorycheck.core import LimitError
from theorycheck.models import Case, Claim

from .cases import options_for, with_step, without_noise
from .defined import MOST_TOKENS
from .stages import SHAPE

_LONGEST = {"run": 17_000, "late": 300}  # T; a flow keeps 401 states of every token
_TOKEN_STEPS = 4000  # T times the steps of descent


def far_case(stage: str, setting: Setting, claim: Claim) -> Case | None:
    with suppress(LimitError):
        numbers, stated = setting.numbers(), setting.to_json()
        values = {name: stated[name] for name in (*SHAPE, "d")} | options_for(claim)
        if numbers["T"] > _LONGEST[stage]:
            return None
        if numbers["n"] * numbers["T"] <= MOST_TOKENS:
            values["mu"] = numbers["mu"]
        elif claim.eventually and {"s_max", "s_R_max"} & set(claim.mentions):
            return None  # only noise can single out one relevant token
        else:
            values |= without_noise(numbers["alpha"], numbers["d"])
        if stage == "run":
            values["steps"] = math.ceil(min(200, _TOKEN_STEPS / numbers["T"]))
        return Case(stage, with_step(values, 1))
    return None

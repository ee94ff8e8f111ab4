"""Many runs of any model over a grid of settings, on one machine or a cluster."""

from theorycheck.sweep.results import Sweep
from theorycheck.sweep.running import sweep

__all__ = ["Sweep", "sweep"]

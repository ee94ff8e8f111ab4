"""Runs a model, or reads its log. Nothing here imports the solver.

The names here are all that a model is written with. docs/reference/models.md describes them.
"""

from theorycheck.core.binomial import Estimate
from theorycheck.models.constructed.formulas import Formulas
from theorycheck.models.generators.engine import Engine
from theorycheck.models.interface import Model
from theorycheck.models.recording import Interpretation, Recording, View
from theorycheck.models.stages import Case, Reach, Stage, magnitudes
from theorycheck.theory.claims import Claim
from theorycheck.theory.evaluating.observation import Block, Observation, Symbolic

__all__ = [
    "Block", "Case", "Claim", "Engine", "Estimate", "Formulas", "Interpretation", "Model",
    "Observation", "Reach", "Recording", "Stage", "Symbolic", "View", "magnitudes",
]  # fmt: skip

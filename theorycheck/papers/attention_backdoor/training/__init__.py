"""The paper's data and its training, at any dimension. See docs/attention/simulation.md."""

from .accuracy import accuracies
from .attention import Array, complement, respond, softmax
from .blocks import Block, train
from .data import Data, draw
from .parameters import Parameters
from .simulation import simulate, simulate_data, summarize

__all__ = [
    "Array", "Block", "Data", "Parameters", "accuracies", "complement", "draw", "respond",
    "simulate", "simulate_data", "softmax", "summarize", "train",
]  # fmt: skip

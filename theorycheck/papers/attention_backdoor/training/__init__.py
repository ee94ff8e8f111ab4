"""The paper's data and its training, at any dimension. docs/simulation.md has the methods."""

from .accuracy import accuracies
from .attention import Array, Response, complement, respond, softmax
from .blocks import Block, train
from .conditions import Conditions, Uncertainty
from .data import Data, draw
from .parameters import Parameters
from .simulation import batch_key, simulate, simulate_data, summarize

__all__ = [
    "Array",
    "Block",
    "Conditions",
    "Data",
    "Parameters",
    "Response",
    "Uncertainty",
    "accuracies",
    "batch_key",
    "complement",
    "draw",
    "respond",
    "simulate",
    "simulate_data",
    "softmax",
    "summarize",
    "train",
]

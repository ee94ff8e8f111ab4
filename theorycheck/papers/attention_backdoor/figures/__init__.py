"""The paper's figures and printed numbers, computed again."""

from .reproduction import Reproduction, reproduce

__all__ = ["Reproduction", "reproduce"]

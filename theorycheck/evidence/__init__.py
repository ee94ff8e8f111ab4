"""Ways to test a claim: proof, trajectory, search, statistics and mutation."""

from theorycheck.evidence.at_setting import claim_verdicts

__all__ = ["claim_verdicts"]

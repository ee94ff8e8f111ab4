"""What a paper asserts, read from its theory file. `theorycheck.evidence` tests it."""

from theorycheck.claims.claim import Claim, Claims, Part, Premise, Repair
from theorycheck.claims.loading import load_claims

__all__ = ["Claim", "Claims", "Part", "Premise", "Repair", "load_claims"]

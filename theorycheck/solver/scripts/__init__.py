"""Proofs that a theory writes out in steps, from the definitions of its measurements."""

"""Counterexamples to lemmas about functions of a class. See docs/internals/functions.md."""

"""Checks proofs of lemmas stated whole. docs/internals/kernel.md says why each rule is sound.

`terms` holds polynomials in atoms. `scalars`, `linear`, `statements` and `binders` build them in a
normal form, and `reading` turns a lemma into them. `rules` and `laws` are all that a proof may do,
and `certificates` replays one. Nothing here searches, or uses a float.
"""

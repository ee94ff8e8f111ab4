"""A paper's LaTeX project, read as statements and formulas. Nothing in it is ever run.

`expanding` gives the text that TeX would typeset, `outline` its statements and proofs, and
`displays` the relations in each. `items` and `terms` take a side apart, `proposing` finds a type
for each name, `doubting` says which were guessed, and `reading` hands the result to the strict
reader of formulas. `drafting` makes a theory's entries of those, and `merging` writes them around
the author's edits.
"""

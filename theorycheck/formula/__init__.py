"""Formulas: reading, printing, sympy forms and rigorous values. Import from the modules."""

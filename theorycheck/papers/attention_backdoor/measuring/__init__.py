"""The measurements that the paper's claims name, in assumptions/attention-backdoor/notation.toml.

A measurement is an attribute of that name, computed when a claim first asks for it.
"""

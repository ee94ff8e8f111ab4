"""A run of someone else's training code, in the layout of a saved run, as the claims see it."""

from .views import read

__all__ = ["read"]

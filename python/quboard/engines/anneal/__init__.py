"""Quboard's annealer: for Ising models, for constrained models and for assignments."""

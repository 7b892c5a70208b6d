"""The solvers and their registry."""

"""The solvers, their registry, and the process that they run in."""

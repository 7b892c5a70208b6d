"""From a Model and penalties to QUBO and Ising models."""

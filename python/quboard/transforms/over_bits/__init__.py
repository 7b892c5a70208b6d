"""Polynomials and soft constraints in a QUBO, where each is multiplied out over the bits."""

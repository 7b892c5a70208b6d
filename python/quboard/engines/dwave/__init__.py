"""Sampling on a quantum annealer's graph: embedding, a simulated chip, and Leap."""

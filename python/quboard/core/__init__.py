"""The data that every part shares, and the protocols of a problem and a solver."""

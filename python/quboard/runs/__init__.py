"""One path from the description of a run to a checked record."""

"""The kinds of constraint that a Model can have beside its linear ones."""

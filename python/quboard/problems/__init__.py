"""One package for each family of problems, and their registry."""

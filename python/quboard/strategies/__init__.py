"""How a problem is put to a solver: whole, in parts, or as repeated sampling."""

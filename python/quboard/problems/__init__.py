"""Problems: each builds a Model, decodes a point and checks its own rules."""

"""The exact rewritings of the kinds of constraint. Each adds variables after the model's own."""

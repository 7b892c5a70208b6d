"""Solve puzzles with JuMP from Python. Run ``quboard setup julia`` once first."""

import quboard

for solver in ("jump-highs", "jump-cbc"):
    print(quboard.solve(quboard.Queens(8, pins=[(1, 2)]), solver))

# Julia is running by now, so these start at once.
print(quboard.solve(quboard.Magic(8), "jump-highs"))
print(quboard.solve(quboard.Queens(100_000), "jump-highs"))

"""The QUBOs of N-Queens."""

from __future__ import annotations

import numpy as np
from scipy import sparse

from quboard.core.model import Family, Rows
from quboard.core.qubo import Qubo
from quboard.core.recipe import Recipe
from quboard.problems.puzzle.penalties import Hamiltonian, chosen_weights, puzzle_qubo
from quboard.problems.queens.board import QueensBoard

DEFAULT_WEIGHTS = {
    "lines": {"rowcol": 1.7, "diagonal": 1.0},
    "count": {"rowcol": 2.0, "diagonal": 2.0, "queens": 1.0},
    "reward": {"rowcol": 1.4, "diagonal": 1.2, "queens": 1.0},
    "spin": {"rowcol": 1.0, "diagonal": 1.0},
}


def weight_groups(formulation: str) -> dict[str, bool]:
    """The formulation's weights, and whether each is a penalty's. The reward is not."""
    return {
        group: (formulation, group) != ("reward", "queens")
        for group in DEFAULT_WEIGHTS[formulation]
    }


def queens_qubo(puzzle: QueensBoard, recipe: Recipe) -> Qubo:
    name, n = str(recipe.formulation), puzzle.n
    penalties = [group for group, is_penalty in weight_groups(name).items() if is_penalty]
    weights = chosen_weights(DEFAULT_WEIGHTS[name], recipe.weights, penalties)
    model = puzzle.model()
    if name == "count":
        total = sparse.csr_array(np.ones((1, n * n)))
        model = model.with_rows([Rows(Family("queens", (1,)), total, n, n)])
    # (1/2 - d)² is d(d - 1) + 1/4: two units of the at-most-one penalty, and a constant.
    # In spins every line counts four times as much, and there is no constant.
    scale = 4 if name == "spin" else 1
    offset = 0.0 if name == "spin" else weights["diagonal"] * max(0, 2 * (2 * n - 3)) / 4
    reward = weights["queens"] if name == "reward" else 0.0
    hamiltonian = Hamiltonian(
        weights,
        groups={
            **dict.fromkeys(("row", "column", "blocked"), ("rowcol", scale)),
            **dict.fromkeys(("diagonal", "antidiagonal"), ("diagonal", 2 * scale)),
            "queens": ("queens", 1),
        },
        offset=offset,
        reward=reward,
        ones=n,
        # A queen's reward falls half to its row and half to its column; neither must want a second.
        safe=2 * weights["rowcol"] > reward,
    )
    return puzzle_qubo(model, hamiltonian, recipe)

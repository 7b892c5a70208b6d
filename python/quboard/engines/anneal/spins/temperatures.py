"""The temperatures at which a model freezes, found from the cost of leaving its local minima."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from quboard.core.model import Array
from quboard.engines.anneal.spins.ising import Ising, random_states

# Thresholds are tabulated anew at each temperature, so a long anneal dwells on each.
_MOST_TEMPERATURES = 128
_LINEAR_RANGE = 8.0


class Temperatures(NamedTuple):
    """The range over which to anneal."""

    hot: float
    cold: float

    def falling(self, sweeps: int) -> Array:
        """Temperatures from hot to cold, over which to spread the sweeps.

        They fall linearly over a narrow range, which suits spin glasses. Over a wide one they fall
        nearly geometrically, so that every scale of coefficient gets its share.
        """
        span = math.log(self.hot) - math.log(self.cold)
        power = max(1.0, span / math.log(_LINEAR_RANGE))
        rising = np.linspace(math.exp(-span / power), 1, min(sweeps, _MOST_TEMPERATURES))
        return np.exp(math.log(self.hot) + power * np.log(rising[::-1]))


def freezing_range(ising: Ising) -> Temperatures:
    """From where the stiffest spins of a local minimum still flip to where the loosest stop.

    The coefficients alone would mislead: penalties cancel near a minimum, and nowhere else.
    """
    costs = _flip_costs(ising)
    if len(costs) == 0:
        return Temperatures(hot=1.0, cold=1.0)
    loose, stiff = np.quantile(costs, [0.05, 0.8], method="nearest")
    tiny = float(np.finfo(np.float64).tiny)
    hot, cold = float(stiff) / 5, float(min(loose / 6, stiff / 20))
    return Temperatures(hot=max(hot, tiny), cold=max(cold, tiny))


def _flip_costs(ising: Ising) -> Array:
    """The rise in energy from each uphill flip, in a few local minima."""
    # A fixed seed makes the range a property of the model.
    random = np.random.default_rng(0)
    count = min(4, 1 + 500 // max(ising.size, 1))
    rounding = 1e-14 * ising.strengths
    costs = []
    for start in random_states(random, count, ising.size):
        rises = 2 * np.abs(ising.local_fields(ising.descend(start)))
        costs.append(rises[rises > rounding])
    return np.concatenate(costs)

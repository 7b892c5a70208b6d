"""Triangle inequalities and their larger kin, and the search for violated ones.

A sum of an odd number of spins, each with a sign, is never zero. So b'Xb >= 1 for X = ss' and any
such signs b. With three spins this is a triangle inequality, and with five a pentagonal one.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from quboard.core.model import Array
from quboard.engines.compiled import kernel

WIDEST = 9
_ONE, _OTHER = np.triu_indices(WIDEST, 1)
_LEAST_VIOLATION = 0.02


@dataclass(frozen=True, eq=False)
class Cliques:
    """Inequalities, each a line of members with their signs. A sign of 0 pads a line's end."""

    members: Array
    signs: Array

    @classmethod
    def none(cls) -> Cliques:
        return cls(np.empty((0, WIDEST), np.int32), np.empty((0, WIDEST), np.int8))

    def __len__(self) -> int:
        return len(self.members)

    def __getitem__(self, which: Array) -> Cliques:
        return Cliques(self.members[which], self.signs[which])

    def __add__(self, other: Cliques) -> Cliques:
        return Cliques(
            np.vstack([self.members, other.members]), np.vstack([self.signs, other.signs])
        )

    @cached_property
    def sizes(self) -> Array:
        return np.count_nonzero(self.signs, axis=1)

    def rows(self, size: int) -> tuple[Array, Array, Array]:
        """Sparse rows over the entries of X: their starts, entries and coefficients.

        An inequality holds if 1 plus its row is at least 0.
        """
        products = self.signs[:, _ONE] * self.signs[:, _OTHER]
        used, lengths = products != 0, self.sizes * (self.sizes - 1) // 2
        entries = (self.members[:, _ONE] * size + self.members[:, _OTHER])[used]
        coefficients = products[used] * np.repeat(2 / (self.sizes - 1), lengths)
        starts = np.append(0, np.cumsum(lengths))
        return starts.astype(np.uint32), entries.astype(np.uint32), coefficients

    def keys(self, codes: Array) -> Array:
        """A hash of each, from a random code for each node, whatever its order and overall sign."""
        return np.abs((codes[self.members] * self.signs).sum(axis=1))


def violated(gram: Array, tight: Cliques, most: int, random: np.random.Generator) -> Cliques:
    """Up to ``most`` new inequalities that X violates, by local search.

    It starts from random triangles, and from the tight ones with a member swapped or two added.
    """
    size = len(gram)
    fresh = Cliques(
        random.integers(size, size=(most, WIDEST), dtype=np.int32),
        np.zeros((most, WIDEST), np.int8),
    )
    fresh.signs[:, :2] = random.choice([-1, 1], (most, 2))
    grown = tight[random.integers(len(tight), size=2 * most)] if len(tight) else tight
    wanted = np.minimum(grown.sizes + 2 * (random.random(len(grown)) < 0.6), WIDEST)
    lines = np.arange(len(grown))
    shaken = np.where(wanted > grown.sizes, wanted - 2, random.integers(grown.sizes))
    grown.members[lines, shaken] = random.integers(size, size=len(grown))
    grown.signs[lines, shaken] = random.choice([-1, 1], len(grown))
    found, sizes = fresh + grown, np.append(np.full(most, 3), wanted)
    values = np.empty(len(found))
    _descend(gram, found.members, found.signs, sizes, values, np.empty(size), np.ones(size))
    codes = random.integers(2**58, size=size)
    keys, new = np.unique(found.keys(codes), return_index=True)
    new = new[(values[new] < 1 - _LEAST_VIOLATION) & ~np.isin(keys, tight.keys(codes))]
    return found[new[np.argsort((values[new] - 1) / np.sqrt(sizes[new]))[:most]]]


@kernel
def _descend(
    gram: Array,
    members: Array,
    signs: Array,
    sizes: Array,
    values: Array,
    pull: Array,
    free: Array,
) -> None:
    """Fill each line up to its size, and swap members while that lowers its value b'Xb."""
    for line in range(len(members)):
        nodes, sign, size = members[line], signs[line], sizes[line]
        for node in range(len(pull)):
            pull[node] = 0.0
        for slot in range(size):
            if sign[slot]:
                free[nodes[slot]] = 0.0
                for node in range(len(pull)):
                    pull[node] += sign[slot] * gram[nodes[slot], node]
        slot, settled = size - 1, 0
        for _ in range(3 * size):
            old, old_sign = nodes[slot], np.float64(sign[slot])
            if old_sign:
                free[old] = 1.0
            new, strongest = old, -1.0
            for node in range(len(pull)):
                strength = abs(pull[node] - old_sign * gram[old, node]) * free[node]
                if strength > strongest:
                    new, strongest = node, strength
            new_sign = -1.0 if pull[new] - old_sign * gram[old, new] > 0 else 1.0
            free[new] = 0.0
            settled += 1
            if new != old or new_sign != old_sign:
                nodes[slot], sign[slot], settled = new, new_sign, 1
                for node in range(len(pull)):
                    pull[node] += new_sign * gram[new, node] - old_sign * gram[old, node]
            if settled == size:
                break
            slot = slot - 1 if slot else size - 1
        values[line] = 0.0
        for slot in range(size):
            values[line] += sign[slot] * pull[nodes[slot]]
            free[nodes[slot]] = 1.0

"""Choose few products of two factors, by which all monomials become quadratic.

The least number is NP-hard to find. The pair that most monomials have is taken first, and then a
product is dropped wherever the others can stand in for it.
"""

from __future__ import annotations

import heapq
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations

from quboard import limits
from quboard.transforms.over_bits.polynomials import SMALLER, Monomial

Split = tuple[Monomial, Monomial]
"""Two factors of a monomial, each a bit or a product that has a bit of its own."""

_FEW_HOLDERS = 3
"""Among pairs that are shared by no more monomials than this, a tie is broken with care."""
_HIGHEST_DEGREE = 8
"""A longer monomial has too many splits to try them all."""


def factored(
    monomials: Sequence[Monomial], wanted: Sequence[Monomial]
) -> tuple[list[Monomial], dict[Monomial, Split]]:
    """The products that get a bit, shortest first, and a split for each and for each monomial.

    Args:
        monomials: Those that must become a product of two bits.
        wanted: Those that must become a single bit.
    """
    long = [each for each in dict.fromkeys([*wanted, *monomials]) if len(each) > 2]
    limits.within(
        "Pairs of bits in products of three or more",
        sum(len(each) * (len(each) - 1) // 2 for each in long),
        limits.NONZEROS,
        SMALLER,
    )
    greedy = _Greedy(long)
    for each in wanted:
        if len(each) == 2:
            greedy.merge((each[:1], each[1:]))
    greedy.finish()
    factoring = _Factoring(greedy.splits, {*long, *wanted}, set(wanted))
    factoring.drop_spare()
    return sorted(factoring.products(), key=lambda each: (len(each), each)), factoring.splits


def _product(split: Split) -> Monomial:
    return tuple(sorted(split[0] + split[1]))


class _Greedy:
    """Merges pairs of factors until no monomial has more than two."""

    def __init__(self, monomials: list[Monomial]) -> None:
        self.splits: dict[Monomial, Split] = {}
        self._monomials = monomials
        self._factors: list[list[Monomial]] = [[(bit,) for bit in each] for each in monomials]
        self._holders: dict[Split, set[int]] = defaultdict(set)
        for index, factors in enumerate(self._factors):
            for pair in combinations(factors, 2):
                self._holders[pair].add(index)
        self._queue = [(-len(each), 0, pair) for pair, each in self._holders.items()]
        heapq.heapify(self._queue)

    def finish(self) -> None:
        while self._queue:
            count, rivals, pair = heapq.heappop(self._queue)
            if holders := self._holders.get(pair):
                now = -len(holders), self._rivals(holders) if -count == len(holders) else 0
                if now > (count, rivals):
                    heapq.heappush(self._queue, (*now, pair))
                else:
                    self.merge(pair)

    def _rivals(self, holders: set[int]) -> int:
        """How much other sharing is lost if these monomials are merged."""
        if not 1 < len(holders) <= _FEW_HOLDERS:
            return 0
        return sum(len(self._holders[pair]) - 1 for pair in self._pairs_of(holders))

    def _pairs_of(self, holders: Iterable[int]) -> Iterator[Split]:
        for index in holders:
            if len(self._factors[index]) <= _HIGHEST_DEGREE:
                yield from combinations(self._factors[index], 2)

    def merge(self, pair: Split) -> None:
        product, changed = _product(pair), set()
        eased: set[int] = set()
        self.splits.setdefault(product, pair)
        for index in self._holders.pop(pair, ()):
            rest = [factor for factor in self._factors[index] if factor not in pair]
            for factor in rest:
                for gone in pair:
                    others = self._holders[_ordered(factor, gone)]
                    others.discard(index)
                    if len(others) < _FEW_HOLDERS:
                        eased |= others
            self._factors[index] = sorted([*rest, product])
            if len(rest) == 1:
                self.splits.setdefault(self._monomials[index], _ordered(rest[0], product))
                continue
            for factor in rest:
                changed.add(new := _ordered(factor, product))
                self._holders[new].add(index)
        # The pairs of a monomial that has lost a rival move up in the queue.
        changed.update(each for each in self._pairs_of(eased) if len(self._holders[each]) > 1)
        for new in changed:
            heapq.heappush(self._queue, (-len(self._holders[new]), 0, new))


def _ordered(one: Monomial, other: Monomial) -> Split:
    return (one, other) if one < other else (other, one)


class _Factoring:
    """The splits of some monomials, and of the products that those splits use."""

    def __init__(
        self, splits: dict[Monomial, Split], monomials: set[Monomial], wanted: set[Monomial]
    ) -> None:
        self.splits, self._monomials, self._wanted = splits, monomials, wanted
        self._users: dict[Monomial, set[Monomial]] = {each: set() for each in wanted}
        for each, split in splits.items():
            for factor in _long(split):
                self._users.setdefault(factor, set()).add(each)

    def products(self) -> Iterable[Monomial]:
        return self._users

    def drop_spare(self) -> None:
        """Drop each product whose users can all be split without it."""
        for product in sorted(self._users, key=lambda each: (len(self._users[each]), each)):
            if product in self._wanted or product not in self._users:
                continue
            others = {}
            for user in self._users[product]:
                if (split := next(self._other_splits(user, product), None)) is None:
                    break
                others[user] = split
            else:
                for user, split in others.items():
                    for factor in _long(split):
                        self._users[factor].add(user)
                for user, split in others.items():
                    old, self.splits[user] = self.splits[user], split
                    for factor in set(_long(old)) - set(split):
                        self._users[factor].discard(user)
                self._drop(product)

    def _other_splits(self, monomial: Monomial, without: Monomial) -> Iterator[Split]:
        if len(monomial) > _HIGHEST_DEGREE:
            return
        for size in range(len(monomial) // 2, 0, -1):
            for part in combinations(monomial, size):
                split = part, tuple(bit for bit in monomial if bit not in part)
                if without not in split and all(each in self._users for each in _long(split)):
                    yield split

    def _drop(self, product: Monomial) -> None:
        del self._users[product]
        if product not in self._monomials:
            for factor in _long(self.splits.pop(product)):
                self._users[factor].discard(product)
                if not self._users[factor] and factor not in self._wanted:
                    self._drop(factor)


def _long(split: Split) -> list[Monomial]:
    return [factor for factor in split if len(factor) > 1]

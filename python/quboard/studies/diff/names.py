"""Pair the names that two tools give to one thing: ``x[1,2]``, ``x(1_2)``, ``x_1_2``."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache

Gaps = tuple[str, ...]
"""What stands before, between and after the words of a name."""

_WORD = re.compile(r"([^\W_]+)")
_QUOTED = re.compile(r"""(['"])(.*?)\1""")
_SEPARATORS = frozenset("[](){},_: ")
_BRACKETS = str.maketrans("[]{}", "()()")
_LARGEST_GROUP = 64
"""More names than this with the same words are left unmatched, not compared in pairs."""


def matched(first: Sequence[str], second: Sequence[str]) -> dict[int, int]:
    """For each position in ``second`` that has a partner, the partner's position in ``first``.

    Equal names are paired first. Other partners have the same words in the same order, and
    neither could be meant for any other name.
    """
    position = {name: k for k, name in enumerate(first)}
    pairs = {k: position.pop(name) for k, name in enumerate(second) if name in position}
    ours = _by_words((k, name) for name, k in position.items())
    theirs = _by_words((k, name) for k, name in enumerate(second) if k not in pairs)
    for words, group in theirs.items():
        if words in ours and max(len(group), len(ours[words])) <= _LARGEST_GROUP:
            pairs.update(_partners(ours[words], group))
    return pairs


def _by_words(names: Iterable[tuple[int, str]]) -> dict[str, dict[int, Gaps]]:
    groups: dict[str, dict[int, Gaps]] = defaultdict(dict)
    for k, name in names:
        parts = _WORD.split(_QUOTED.sub(r"\2", name) if "'" in name or '"' in name else name)
        groups[" ".join(parts[1::2])][k] = _plain(tuple(parts[::2]))
    return groups


@lru_cache(maxsize=4096)
def _plain(gaps: Gaps) -> Gaps:
    """The gaps without what a tuple adds to an index: ``x[(1, 2)]``, or PuLP's ``x_(1,_2)``."""
    space = ",_" if any("_(" in gap for gap in gaps) else ", "
    for written, meant in ((space, ","), ("_(", "("), ("[(", "["), ("][", ",")):
        gaps = tuple(gap.replace(written, meant) for gap in gaps)
    return (*gaps[:-1], gaps[-1].rstrip("])}_,"))


def _partners(ours: dict[int, Gaps], theirs: dict[int, Gaps]) -> Iterator[tuple[int, int]]:
    """Among names with the same words, the pairs in which each fits only the other."""
    tests: tuple[Callable[[Gaps, Gaps], bool], ...] = (_fit_by_character, _fit_loosely)
    for fit in tests:
        fitting = [(t, o) for t in theirs for o in ours if fit(ours[o], theirs[t])]
        for their, our in fitting:
            if len(fitting) == 1 or sum(t == their or o == our for t, o in fitting) == 1:
                del ours[our], theirs[their]
                yield their, our


@lru_cache(maxsize=4096)
def _fit_by_character(ours: Gaps, theirs: Gaps) -> bool:
    """Whether the gaps differ only in their brackets, or where one has an underscore."""
    if list(map(len, ours)) != list(map(len, theirs)):
        return False
    characters = zip(*("".join(gaps).translate(_BRACKETS) for gaps in (ours, theirs)), strict=True)
    return all(a == b or "_" in (a, b) for a, b in characters) and _same_indices(ours, theirs)


@lru_cache(maxsize=4096)
def _fit_loosely(ours: Gaps, theirs: Gaps) -> bool:
    """Whether the gaps have the same signs, points and other marks that are no separators."""
    return list(map(_marks, ours)) == list(map(_marks, theirs)) and _same_indices(ours, theirs)


def _marks(gap: str) -> list[str]:
    # Pyomo and PuLP write a minus sign as an underscore.
    return [character for character in gap.replace("(_", "(-") if character not in _SEPARATORS]


def _same_indices(ours: Gaps, theirs: Gaps) -> bool:
    """Where both names show how the words fall into a stem and indices, whether they agree."""
    stems = _places(ours, "[({")[:1], _places(theirs, "[({")[:1]
    if all(stems) and stems[0] != stems[1]:
        return False
    if _places(ours, "[,") and _places(theirs, "[,"):
        return _places(ours, ",") == _places(theirs, ",")
    return True


def _places(gaps: Gaps, characters: str) -> list[int]:
    return [k for k, gap in enumerate(gaps) if set(gap) & set(characters)]

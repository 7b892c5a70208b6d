"""Apply what a user chose for ``all``, for a group or for one name. The more specific wins."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import TypeVar

from quboard.core.model import Family
from quboard.core.variables import group_name
from quboard.errors import unknown_name

Value = TypeVar("Value")
Named = list[tuple[str, str]]
"""For each variable or row, its name and its group's."""


def names_and_groups(families: Sequence[Family]) -> Named:
    """Each member's name, and the name without its index."""
    return [
        (name, family.name if family.members is None else group_name(name))
        for family in families
        for name in family.names()
    ]


def require_known(what: str, given: Iterable[str], named: Named) -> None:
    """Refuse a choice for a name that is neither ``all``, a group nor a member."""
    unknown = set(given) - {"all"}
    if unknown:
        unknown -= {name for pair in named for name in pair}
    if unknown:
        groups = dict.fromkeys(["all", *(group for _, group in named)])
        raise unknown_name(what, min(unknown, key=str), groups)


def chosen(given: Mapping[str, Value], named: Named, default: Value) -> list[Value]:
    """Each member's own value, or else its group's, that for ``all`` or the default."""
    default = given.get("all", default)
    return [given.get(name, given.get(group, default)) for name, group in named]

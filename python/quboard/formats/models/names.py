"""Names that every LP and MPS reader takes, and the comments that bring the originals back."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np
import orjson

from quboard.core.exact import Array
from quboard.core.kinds import OrderedSets
from quboard.core.model import Family
from quboard.errors import InputError
from quboard.formats.models.draft import Draft
from quboard.formats.models.helper_columns import ONE_ROW, is_helper_name
from quboard.formats.models.rows import AnyRows

OBJECTIVE = "objective"
"""The objective's name in an export."""
ADDED = "quboard_"
"""How the name of a variable begins that an export has added, to state a kind by others."""

_LONGEST = 80
"""Cbc takes 100 characters, and some are kept for telling names apart."""
_ILLEGAL = re.compile(r"[^A-Za-z0-9_#%&(),.?@{}~!]")
_RESERVED = re.compile(
    r"(min|max)(imi[sz]e|imum)?|s\.?t\.?|subject|such|bounds?|bin(ary|aries)?|gen(erals?)?"
    r"|int(egers?)?|semis?|sos[12]?|end|free|lazy|user|inf.*|nan.*|[0-9.,#(].*|"
    r"|name|objsense|objname|rows|columns|rhs|ranges|endata|quadobj|q(c?matrix|section)|marker"
    r"|indicators|sets",
    re.IGNORECASE,
)
_PARENTHESES = str.maketrans("[]", "()")
_MARK = "quboard-names "
_COMMENT = re.compile(_MARK.encode() + rb"(\S+)")
_COMMENT_WIDTH = 200


def variable_spellings(names: Sequence[str]) -> list[str]:
    """Variables' names as an export spells them: ``x[1,2]`` becomes ``x_1_2``."""

    def spelling(name: str) -> str:
        stem, bracket, index = name.rpartition("[")
        if bracket and index.endswith("]"):
            name = f"{stem}_{index[:-1].replace(',', '_')}"
        name = _legal(name)
        # In MPS, SCIP takes a set's member with such a name for the start of another set.
        return f"_{name}" if is_helper_name(name) or name in ("S1", "S2") else name

    return _kept_apart(names, [spelling(name) for name in names], taken=set())


def row_spellings(names: Sequence[str], taken: Iterable[str] = ()) -> list[str]:
    """Constraints' names as an export spells them: ``cover[1,E]`` becomes ``cover(1,E)``."""
    spellings = [_legal(name.translate(_PARENTHESES)) for name in names]
    return _kept_apart(names, spellings, taken={OBJECTIVE, ONE_ROW, *taken})


def _legal(name: str) -> str:
    name = _ILLEGAL.sub("_", name[:_LONGEST])
    if name.endswith(","):
        name += "_"
    return f"_{name}" if _RESERVED.fullmatch(name) else name


def _kept_apart(names: Sequence[str], spellings: list[str], taken: set[str]) -> list[str]:
    # Names that needed no change choose first, so that they stay as they are.
    for k in sorted(range(len(names)), key=lambda k: spellings[k] != names[k]):
        while spellings[k] in taken:
            spellings[k] += f"_{k + 1}"
        taken.add(spellings[k])
    return spellings


def name_comments(variables: dict[str, str], rows: dict[str, str]) -> Iterator[str]:
    """Comments that hold the original of each spelling: one JSON text, cut into short lines."""
    changed = {
        kind: {spelling: name for spelling, name in originals.items() if spelling != name}
        for kind, originals in (("variables", variables), ("constraints", rows))
    }
    if not any(changed.values()):
        return
    text = json.dumps(changed, separators=(",", ":")).replace(" ", r"\u0020")
    for start in range(0, len(text), _COMMENT_WIDTH):
        yield _MARK + text[start : start + _COMMENT_WIDTH]


def with_original_names(draft: Draft, data: bytes, name: str) -> Draft:
    """The draft with the names from an export's comments, and its split ranges joined again."""
    text = b"".join(_COMMENT.findall(data))
    if not text:
        return draft
    try:
        originals = orjson.loads(text)
        variables, rows = originals["variables"], originals["constraints"]
        if not set(map(type, [*variables.values(), *rows.values()])) <= {str}:
            raise TypeError
    except (ValueError, LookupError, TypeError, AttributeError):
        raise InputError(
            f"{name} has damaged {_MARK}comments. Delete them, or export the model again."
        ) from None

    def restored(names: list[str], originals: dict[str, str]) -> list[str]:
        return list(map(originals.get, names, names))

    others = tuple(
        replace(group, family=Family.named("sets", restored(group.family.names(), rows)))
        if isinstance(group, OrderedSets)
        else group
        for group in draft.others
    )
    draft = replace(draft, names=restored(draft.names, variables), others=others)
    return _with_ranges_joined(draft.with_rows(names=restored(draft.rows.names, rows)))


def _with_ranges_joined(draft: Draft) -> Draft:
    rows = draft.rows
    names = np.array(rows.names, object)
    halves = np.isinf(rows.upper[:-1]) & np.isinf(rows.lower[1:])
    first = np.flatnonzero(halves & (names[:-1] == names[1:]) & (names[1:] != ""))
    first = first[np.diff(rows.products.start)[first] == np.diff(rows.products.start)[first + 1]]
    first = first[_agree(rows.only(first), rows.only(first + 1))]
    first = first[~np.isin(first - 1, first)]
    upper = rows.upper.copy()
    upper[first] = upper[first + 1]
    return draft.with_rows(upper=upper).without_rows(first + 1)


def _agree(one: AnyRows, other: AnyRows) -> Array:
    """Which rows differ only in their limits. Both have as many products, all of two factors."""
    agree = np.diff((one.matrix != other.matrix).indptr) == 0
    agree &= (one.switch == other.switch) & (one.when == other.when)
    other_factors = (one.products.factors != other.products.factors).reshape(-1, 2).any(axis=1)
    differ = other_factors | (one.products.coefficients != other.products.coefficients)
    agree[one.products.rows[differ]] = False
    return agree

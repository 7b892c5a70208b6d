"""Read what a SAT, MaxSAT or pseudo-Boolean solver prints: its status, and lines of literals."""

from __future__ import annotations

import re
from collections.abc import Container

from quboard.formats.models.solution_layouts import Entry, Listing, no_solution

_STATUS = re.compile(r"(?:s\s+)?((?:UN)?SAT(?:ISFIABLE)?|OPTIMUM FOUND|UNKNOWN|UNSUPPORTED|INDET)")
_VALUES = re.compile(r"v(?:\s+(?:-?[0-9]++|[-~]?[A-Za-z_]\S*+))*+")
_MINISAT_VALUES = re.compile(r"(?:-?[0-9]++\s+)*+0")
_BITS = re.compile(r"[01]+")


def competition_listing(lines: list[str], name: str, known: Container[str]) -> Listing | None:
    """What ``v 1 -2 0``, ``v x1 -x2`` or ``v 10`` lists, or None if these lines are no such."""
    statuses = [found[1] for line in lines if (found := _STATUS.fullmatch(line))]
    # A table of names and values may also have a line that begins with v.
    if not statuses and ("v" in known or not all(line[0] in "cov" for line in lines if line)):
        return None
    values = [(k, line.split()[1:]) for k, line in enumerate(lines, 1) if _VALUES.fullmatch(line)]
    if lines[0] == "SAT" and len(lines) > 1 and _MINISAT_VALUES.fullmatch(lines[1]):
        values = [(2, lines[1].split())]
    if not values:
        if statuses:
            raise no_solution(name, statuses[-1])
        return None
    # A solver that prints each better solution has an "o" line between two of them.
    between = (k for k in range(values[-1][0] - 1, values[0][0], -1) if lines[k - 1][:2] == "o ")
    start = next(between, 0)
    words = [(k, word) for k, each in values if k > start for word in each]
    if len(words) == 1 and _BITS.fullmatch(words[0][1]):
        [(line, bits)] = words
        return Listing([(line, f"x{k}", bit) for k, bit in enumerate(bits, 1)])
    entries: list[Entry] = []
    for line, word in words:
        variable = word.lstrip("-~")
        if variable != "0":
            given = f"x{variable}" if variable.isdecimal() else variable
            entries.append((line, given, int(variable == word)))
    return Listing(entries)

"""Read QUBO files. Their layouts look alike but differ in sense and by a factor of two."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from quboard import limits
from quboard.errors import InputError, unknown_name
from quboard.formats.capacity import Capacity, is_json
from quboard.formats.dimod_files import read_dimod
from quboard.formats.files import PathLike, read_input, shown_name, without_compression
from quboard.formats.libraries import is_instance
from quboard.formats.matrices import pairs_capacity, read_marked_matrix, read_matrix
from quboard.formats.pair_lists import is_pair_heading, listed_pairs
from quboard.formats.pairs import Pairs, counted_pairs, indexed_pairs, require_count, require_size
from quboard.formats.tables import Numbers, Row, Table, is_number, quoted, whole_number
from quboard.problems.qubo.terms import QuboTerms, terms_of

_PROGRAM_LINE = re.compile(rb"(?m)^(?:\xef\xbb\xbf)?[ \t]*p[ \t]+qubo\b")
_VARTYPE = re.compile(rb"(?i)#[^\n]*?vartype[ \t]*[:=][ \t]*(?:Vartype\.)?(\w*)")
_OFFSET = re.compile(rb"#[ \t]*ObjectiveOffset\b[ \t:=]*(\S*)")

_MEANINGS = {
    "coo": "dimod: minimise, each entry once",
    "biqmac": "minimise, entries off the diagonal twice",
    "qs": "QOBLIB: as biqmac, with an offset",
    "orlib": "OR-Library: maximise, entries off the diagonal twice",
    "qbsolv": "with a p qubo line",
    "matrix": "a full matrix",
}


def read_terms(source: PathLike, layout: str | None) -> QuboTerms:
    """The terms in a file, which must say what it is unless ``layout`` does."""
    if layout is not None and layout not in _READERS:
        raise unknown_name("layout", layout, _READERS)
    data, name = read_input(source, _capacity), shown_name(source)
    if (model := read_dimod(data, name)) is not None:
        if layout is not None:
            raise _contradicted(name, "it is a model that dimod saved", layout)
        if not is_instance(model, "dimod", "BinaryQuadraticModel"):
            raise InputError(f"{name} is a {type(model).__name__}. Read it as model, not as qubo.")
        return terms_of(model)
    if (entries := read_marked_matrix(data, name)) is not None:
        if layout not in (None, "matrix"):
            raise _contradicted(name, "it is a matrix", layout)
        return QuboTerms(entries)
    table = Table.of(data, name)
    if stated := _stated_layout(table):
        own, sign = stated
        if layout not in (None, own):
            raise _contradicted(name, f"its {sign} says that it is {own}", layout)
        layout = own
    elif layout is None and without_compression(name).lower().endswith(".qs"):
        layout = "qs"
    return _READERS[layout or _matrix_or_refusal(table)](table)


def _capacity(head: bytes) -> Capacity:
    if not (is_json(head) and b"{" in head[:100]):
        return pairs_capacity(head)
    # dimod's JSON has three lists of the entries, and labels that may be lists themselves.
    return Capacity("a QUBO", 2 * limits.NODES, limits.EDGES, 3 * limits.EDGES + 5 * limits.NODES)


def _contradicted(name: str, fact: str, layout: str | None) -> InputError:
    return InputError(f"{name} is not in the layout {layout}: {fact}. Leave out --layout.")


def _stated_layout(table: Table) -> tuple[str, str] | None:
    """The layout that a file's header states, and what in the header does so."""
    if b"qubo" in table.data and _PROGRAM_LINE.search(table.data):
        return "qbsolv", "p qubo line"
    if _OFFSET.search(table.data):
        return "qs", "ObjectiveOffset"
    if _VARTYPE.search(table.data):
        return "coo", "vartype"
    return None


def _matrix_or_refusal(table: Table) -> str:
    """Refuse a file that could be a list of entries. Any other is taken for a matrix."""
    rows = table.without_titles().head(6)
    top = rows[0].cells
    if top[0].startswith(("{", "[")):
        raise InputError(
            f"{table.name} has brackets, but is not the JSON of a dimod BinaryQuadraticModel. "
            "Save it with to_serializable(), or as a matrix in CSV."
        )
    widths = [len(row.cells) for row in rows]
    headed = len(top) == 3 and top[0] != "" and not any(map(is_number, top))
    listed = rows[1:] if headed else rows
    sized = all(whole_number(cell) is not None for cell in top)
    if sized and widths[:2] == [1, 2]:
        likely = ["orlib"]
    elif sized and widths[0] == 2 and all(map(_is_triple, rows[1:])):
        likely = ["biqmac", "qs"]
    elif listed and all(map(_is_triple, listed)):
        likely = ["coo", "matrix"] if len(listed) == 3 else ["coo"]
    elif is_pair_heading(top) or (set(widths[1:]) == {3} and len(rows) > 4):
        likely = ["coo"]
    else:
        return "matrix"
    choices = "; ".join(f"{layout} ({meaning})" for layout, meaning in _MEANINGS.items())
    raise InputError(
        f"{table.name} does not say which layout it has, and layouts that look alike differ in "
        f"sense and by a factor of two. Its shape fits {' or '.join(likely)}. "
        f"Give --layout, one of: {choices}."
    )


def _is_triple(row: Row) -> bool:
    if len(row.cells) != 3 or not is_number(row.cells[2]):
        return False
    indices = [whole_number(cell) for cell in row.cells[:2]]
    return all(index is not None and index >= 0 for index in indices)


def _read_matrix(table: Table) -> QuboTerms:
    return QuboTerms(read_matrix(table.without_titles()))


def _read_coo(table: Table) -> QuboTerms:
    """As in dimod, entries that repeat add up, and only the labels that appear are variables."""
    vartypes = {found.decode().upper() for found in _VARTYPE.findall(table.data)} or {"BINARY"}
    if vartypes not in ({"BINARY"}, {"SPIN"}):
        found = quoted(" and ".join(sorted(vartypes)))
        raise InputError(f"{table.name} has the vartype {found}. Give either BINARY or SPIN.")
    entries, _ = listed_pairs(table.without_titles(), valued=True)
    return QuboTerms(entries, spin=vartypes == {"SPIN"})


def _read_qbsolv(table: Table) -> QuboTerms:
    table = table.without_letter_comments()
    header = table.head(1)[0]
    if header.cells[:2] != ["p", "qubo"] or len(header.cells) != 6:
        raise table.fault(
            header.line,
            "a qbsolv file starts with p qubo, the topology, and the numbers of variables, of "
            "diagonal entries and of couplers. Correct the line, or give another --layout.",
        )
    sizes = header._replace(cells=header.cells[3:])
    size, diagonal, couplers = table.counts(sizes, "variables", "diagonal entries", "couplers")
    require_size(size, diagonal + couplers, table.name)
    body = table.after(header)
    entries = indexed_pairs(body, size, first_index=0)
    found = int(np.count_nonzero(entries.first == entries.second))
    require_count(table, header, diagonal, found, "diagonal entry", "diagonal entries")
    require_count(table, header, couplers, len(entries.values) - found, "coupler")
    entries.require_once(body, "This layout lists each pair once: merge the two.")
    return QuboTerms(entries)


def _triangle(table: Table) -> Pairs:
    """``n entries``, then one triangle of a symmetric matrix, counted from 1."""
    once = "This layout lists one triangle and counts it twice: give each pair once."
    return counted_pairs(table, "variables", ("entry", "entries"), once)


def _read_biqmac(table: Table) -> QuboTerms:
    return QuboTerms(_triangle(table), doubled=True)


def _read_qs(table: Table) -> QuboTerms:
    offsets = Numbers(table)
    for found in _OFFSET.finditer(table.data):
        offsets.add(found[1].decode(), table.data.count(b"\n", 0, found.start()) + 1)
    if len(offsets.array()) > 1:
        raise InputError(f"{table.name} has more than one ObjectiveOffset. Keep one.")
    return replace(_read_biqmac(table), offset=float(offsets.array().sum()))


def _read_orlib(table: Table) -> QuboTerms:
    header, *rest = table.head(2)
    (problems,) = table.counts(header, "problems")
    if problems > 1:
        raise table.fault(
            header.line,
            f"the header says {problems:,} problems, and one is read at a time. Copy one to a "
            "file of its own, under a first line of 1.",
        )
    require_count(table, header, problems, len(rest), "problem")
    if not rest:
        raise InputError(f"{table.name} has no problem in it. Check the file.")
    return QuboTerms(_triangle(table.after(header)), doubled=True, maximise=True)


_READERS: dict[str, Callable[[Table], QuboTerms]] = {
    "qbsolv": _read_qbsolv,
    "coo": _read_coo,
    "orlib": _read_orlib,
    "biqmac": _read_biqmac,
    "qs": _read_qs,
    "matrix": _read_matrix,
}

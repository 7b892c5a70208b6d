"""Get a graph's edges from a file or a Python object."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from quboard import limits
from quboard.errors import InputError, counted, unknown_name
from quboard.formats.files import PathLike, read_input, shown_name
from quboard.formats.libraries import is_instance
from quboard.formats.matrices import (
    is_matrix,
    matrix_entries,
    pairs_capacity,
    read_marked_matrix,
    read_matrix,
)
from quboard.formats.pair_lists import is_pair_heading, listed_pairs
from quboard.formats.pairs import Pairs, counted_pairs, numbered
from quboard.formats.tables import Row, Table, is_number, quoted, whole_number

_LAYOUTS = ("gset", "edges", "matrix")
_ONCE = "List each edge once, in one direction, with its whole weight."
_NETWORKX_WEIGHT = re.compile(rb"\{'weight': (?:np\.\w+\()?([-+.\w]+)\)?\}")
_DIMACS = re.compile(rb"(?m)^p[ \t]+(?:edges?|col)[ \t]")


def edges_of(graph: Any, weight: str) -> Pairs:
    """The edges of a networkx graph, a list or dict of edges, or a matrix of weights."""
    nodes: Iterable[Any] = ()
    if is_instance(graph, "networkx", "Graph"):
        if graph.is_directed():
            raise InputError(
                "The graph is directed, and a cut here has no direction. Give an undirected one: "
                "to_undirected() keeps one edge of two opposite ones."
            )
        nodes, edges = graph.nodes, list(graph.edges(data=weight, default=1))
    elif isinstance(graph, Mapping) and all(isinstance(key, tuple) for key in graph):
        edges = [(*key, value) for key, value in graph.items()]
    elif is_matrix(graph) and not isinstance(graph, list | tuple):
        return _from_adjacency(matrix_entries(graph), "The matrix")
    elif isinstance(graph, Iterable) and not isinstance(graph, str | bytes | Mapping):
        edges = list(graph)
        if _is_adjacency(edges):
            return _from_adjacency(matrix_entries(edges), "The matrix")
    else:
        raise InputError(
            f"A graph cannot be made from the type {type(graph).__name__}. Give a networkx graph "
            'or a list of edges, or use read("maxcut", path) for a file.'
        )
    for edge in edges:
        if not isinstance(edge, tuple | list) or len(edge) not in (2, 3):
            raise InputError(f"{quoted(edge)} is not an edge. Give (u, v) or (u, v, weight).")
    labels, ends = numbered((end for edge in edges for end in edge[:2]), nodes)
    weights = [edge[2] if len(edge) == 3 else 1 for edge in edges]
    return Pairs.of(labels, ends[0::2], ends[1::2], weights)


def _is_adjacency(rows: list[Any]) -> bool:
    """Whether lists form a symmetric matrix with a zero diagonal. As edges, two would repeat."""
    size = len(rows)
    if size < 2 or not all(isinstance(row, list) and len(row) == size for row in rows):
        return False
    if size > 3:
        return True
    return all(rows[i][j] == (rows[j][i] if i != j else 0) for i, j in np.ndindex(size, size))


def _from_adjacency(entries: Pairs, name: str) -> Pairs:
    """The edges in a matrix of weights, which is symmetric or has only one triangle."""
    from scipy import sparse

    size = len(entries.labels)
    matrix = sparse.csr_array((entries.values, (entries.first, entries.second)), (size, size))
    matrix.eliminate_zeros()
    upper, lower = sparse.triu(matrix, 1, format="csr"), sparse.triu(matrix.T, 1, format="csr")
    differing = (upper != lower).tocoo()
    if upper.nnz and lower.nnz and differing.nnz:
        one, other = (quoted(entries.labels[k[0]]) for k in (differing.row, differing.col))
        raise InputError(
            f"{name} gives two weights to the edge between {one} and {other}. Make the matrix "
            "symmetric; a list of edges has two or three columns, or is a list of tuples."
        )
    edges = (upper if upper.nnz else lower).tocoo()
    return Pairs.of(entries.labels, edges.row, edges.col, edges.data)


def read_edges(source: PathLike, layout: str | None) -> Pairs:
    """The edges in a file. ``layout`` settles a file that could be read in two ways."""
    if layout is not None and layout not in _LAYOUTS:
        raise unknown_name("layout", layout, _LAYOUTS)
    data, name = read_input(source, pairs_capacity), shown_name(source)
    if (entries := read_marked_matrix(data, name)) is not None:
        if layout not in (None, "matrix"):
            raise InputError(f"{name} is a matrix, not in the layout {layout}. Leave out --layout.")
        return _from_adjacency(entries, name)
    if b"{" in data:
        # networkx writes each edge's attributes as a dict.
        data = _NETWORKX_WEIGHT.sub(rb"\1", data).replace(b"{}", b"1")
    table = Table.of(data, name)
    del data
    if layout != "edges" and b"p" in table.data and _DIMACS.search(table.data):
        return _read_dimacs(table)
    table = table.without_titles()
    layout = layout or _evident_layout(table)
    if layout == "gset":
        return _read_gset(table)
    if layout == "matrix":
        return _from_adjacency(read_matrix(table), name)
    edges, body = listed_pairs(table, certain=layout == "edges")
    if layout is None and body is table and _starts_with_header(table, edges):
        return _read_gset(table)
    edges.require_once(body, _ONCE)
    return edges


def _evident_layout(table: Table) -> str | None:
    """Gset or a matrix, where the first lines show it."""
    top, *below = table.head(5)
    if top.cells[0].startswith(("{", "[", "<")):
        raise InputError(
            f"{table.name} starts with a bracket, so it is not a list of edges. "
            "Write one edge a line: two nodes, and perhaps a weight."
        )
    if _sizes(top) and below and len(below[0].cells) == 3:
        return "gset"
    return "matrix" if below and _is_matrix(table, top, below) else None


def _is_matrix(table: Table, top: Row, below: list[Row]) -> bool:
    """Whether a table that starts with these rows is a matrix, and not a list of edges."""
    width = len(below[0].cells)
    if width > limits.MATRIX_SIDE:
        return True
    lines = table.count(most=width + 2)
    if width < 3 or lines > width + 1 or not all(map(is_number, below[0].cells[1:])):
        return False
    side, across = [row.cells[0] for row in below], top.cells[1 - width :]
    if len(side) > 1 and set(side) <= set(across) and not is_number(top.cells[0]):
        return True
    if is_pair_heading(top.cells):
        return False
    if width > 3:
        # An index column beside two nodes and a weight makes four columns too.
        return width > 4 or top.cells[0] != ""
    rows = [top, *below] if any(map(is_number, top.cells)) else below
    numbers = [[0 if whole_number(cell) == 0 else cell for cell in row.cells] for row in rows]
    return len(rows) == 3 and _is_adjacency(numbers)


def _sizes(row: Row) -> tuple[int, int] | None:
    """The numbers of nodes and of edges, if a line could be Gset's header."""
    if len(row.cells) != 2:
        return None
    nodes, edges = (whole_number(cell) for cell in row.cells)
    return None if nodes is None or edges is None or min(nodes, edges) < 0 else (nodes, edges)


def _starts_with_header(table: Table, edges: Pairs) -> bool:
    """Whether the first of some unweighted edges is really ``n m``. Doubt is refused."""
    top = table.head(1)[0]
    sizes = _sizes(top)
    if sizes is None or isinstance(edges.labels[0], str):
        return False
    nodes, count = sizes
    ends = np.concatenate([edges.first[1:], edges.second[1:]])
    used = np.asarray(edges.labels)[np.bincount(ends, minlength=len(edges.labels)) > 0]
    if used.max(initial=0) > nodes:
        return False
    # As an edge, the line would be a loop, or lead to a node that is numbered far from all others.
    unlike_an_edge = count == nodes or (count > nodes + 1 and 2 * len(used) > nodes)
    if count != len(edges.values) - 1 and not unlike_an_edge:
        return False
    if count == len(edges.values) - 1 and unlike_an_edge:
        return True
    raise table.fault(
        top.line,
        f"{quoted(' '.join(top.cells))} may be an edge, or a header that says "
        f"{counted(nodes, 'node')} and {counted(count, 'edge')}; the file has "
        f"{len(edges.values) - 1:,} below it. Give --layout edges or --layout gset.",
    )


def _read_gset(table: Table) -> Pairs:
    """``n m``, then m lines of two nodes counted from 1, all with a weight or all without."""
    valued = all(len(row.cells) != 2 for row in table.head(2)[1:])
    return counted_pairs(table, "nodes", ("edge", "edges"), _ONCE, valued=valued)


def _read_dimacs(table: Table) -> Pairs:
    """``p edge n m`` and lines ``e u v`` are Gset's layout with a word before each line."""
    table = table.without_letter_comments()
    data = re.sub(rb"(?m)^e[ \t]", b"", _DIMACS.sub(b"", table.data))
    return _read_gset(Table.of(data, table.name))

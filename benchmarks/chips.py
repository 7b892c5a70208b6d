"""The qubits that queens take on a chip, and how they fare on a simulated one."""

import quboard
from measure import side_by_side

PUBLISHED = {5: "204", 6: "453", 7: "917", 8: "1,557"}
"""N. Maruyama's means of ten heuristic embeddings on the 2000Q."""


def _qubits(n, topology):
    try:
        return f"{quboard.embed(quboard.Queens(n), topology, time_limit=6).qubits:,.0f}"
    except (quboard.NoVerdict, quboard.TooLarge):
        return "not found"


def _row(n):
    cells = [
        n,
        _qubits(n, "chimera"),
        PUBLISHED.get(n, ""),
        _qubits(n, "pegasus"),
        _qubits(n, "zephyr"),
    ]
    if n not in PUBLISHED:
        return [*cells, "", "", ""]
    run = quboard.sample(quboard.Queens(n), "dwave-sim", repair=True, reads=500)
    return [*cells, *(f"{valid / run.reads:.1%}" for valid in (run.valid, *run.repair.values()))]


def chips(setting):
    yield (
        "N",
        "Chimera",
        "Published",
        "Pegasus",
        "Zephyr",
        "Valid on `dwave-sim`",
        "Repaired",
        "Descent alone",
    )
    yield from side_by_side(_row, [*PUBLISHED, 13, 14])

"""Upgrade version 2 of the stored reads to version 3.

Version 2 lacks the variables' names in the QUBO of a cut or of a QUBO problem. Each name is the
text of its label, and the labels are there. Its QUBOs have no auxiliary bits.
"""

from __future__ import annotations

from typing import Any

from quboard.formats.model_record import labels_from_record


def upgraded(record: dict[str, Any]) -> dict[str, Any]:
    for run in record["runs"]:
        run["qubo"]["added_variables"] = 0
        variables = run["qubo"]["model"]["variables"]
        if isinstance(variables["family"]["members"], dict):
            variables["family"]["members"] = list(map(str, labels_from_record(variables["labels"])))
    return record

"""Write a Model as LP or MPS."""

from __future__ import annotations

import re
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import IO

import highspy
import numpy as np

from quboard.errors import InputError
from quboard.model import FREE, Array, Model

_LP_KEYWORD = re.compile(
    r"(min|max)(imi[sz]e|imum)?|s\.?t\.?|subject|such|bounds?|bin(ary|aries)?|gen(erals?)?|integers?"
    r"|semi(s|-continuous)?|sos|end|free|inf.*|nan.*|[0-9.;].*",
    re.IGNORECASE,
)


def _highs_model(model: Model) -> highspy.HighsLp:
    """The Model in HiGHS's own form, without names."""
    lp, matrix = highspy.HighsLp(), model.matrix
    lp.num_row_, lp.num_col_ = matrix.shape
    lp.col_cost_, lp.offset_ = model.objective, model.constant
    lp.sense_ = highspy.ObjSense.kMaximize if model.maximise else highspy.ObjSense.kMinimize
    lp.col_lower_, lp.col_upper_ = model.bounds()
    lp.row_lower_, lp.row_upper_ = model.lower, model.upper
    lp.integrality_ = [highspy.HighsVarType.kInteger] * len(model.variables)
    lp.a_matrix_.format_ = highspy.MatrixFormat.kRowwise
    lp.a_matrix_.start_, lp.a_matrix_.index_ = matrix.indptr, matrix.indices
    lp.a_matrix_.value_ = matrix.data
    return lp


def _legal(names: Sequence[str], format: str) -> list[str]:
    """Names that the format can hold: ``x[1,2]`` becomes ``x_1_2``, and none become the same."""

    def mend(name: str) -> str:
        indexed = re.fullmatch(r"(.*)\[(.*)\]", name)
        flat = f"{indexed[1]}_{indexed[2].replace(',', '_')}" if indexed else name
        safe = re.sub(
            r"[^A-Za-z0-9_#$%&(),.;?@{}~!]" if format == "lp" else r"[\s\x00-\x1f*$]", "_", flat
        )[:200]
        return f"_{safe}" if not safe or (format == "lp" and _LP_KEYWORD.fullmatch(safe)) else safe

    mended = [mend(name) for name in names]
    taken: set[str] = set()
    # Names that needed no mending choose first, so that they stay as they are.
    for k in sorted(range(len(names)), key=lambda k: mended[k] != names[k]):
        while mended[k] in taken:
            mended[k] += f"_{k + 1}"
        taken.add(mended[k])
    return mended


def write_lp(model: Model, stream: IO[bytes]) -> None:
    """HiGHS has an LP writer too, but GLPK and Cbc cannot read what it writes."""
    stream.writelines(f"{line}\n".encode() for line in _lp_lines(model))


def _lp_lines(model: Model) -> Iterator[str]:
    names = _legal(model.variables.names(), "lp")

    def terms(variables: Array, coefficients: Array) -> str:
        pairs = zip(variables.tolist(), coefficients.tolist(), strict=True)
        each = [f"{_signed(c)} {names[k]}" for k, c in pairs] or [f"0 {names[0]}"]
        return "\n   ".join(" ".join(each[k : k + 8]) for k in range(0, len(each), 8))

    # LP has no ranged row, so one becomes two.
    sides = []
    for r, name in enumerate(model.row_names()):
        lower, upper = model.lower[r], model.upper[r]
        bounds = [("=", lower)] if lower == upper else [(">=", lower), ("<=", upper)]
        finite = [(sense, bound) for sense, bound in bounds if np.isfinite(bound)]
        sides += [(name + "_upper" * k, r, *side) for k, side in enumerate(finite)]
    *labels, goal = _legal([*(side[0] for side in sides), "objective"], "lp")
    # A variable in no row is listed with its cost, even of zero, so that every reader keeps it.
    idle = np.bincount(model.matrix.indices, minlength=len(names)) == 0
    listed = np.flatnonzero((model.objective != 0) | idle)
    constant = f" {_signed(model.constant)}" if model.constant else ""
    yield "Maximize" if model.maximise else "Minimize"
    yield f" {goal}: {terms(listed, model.objective[listed])}{constant}"
    yield "Subject To"
    for label, (_, r, sense, bound) in zip(labels, sides, strict=True):
        yield f" {label}: {terms(*model.row(r))} {sense} {_signed(bound)}"
    # Declaring a variable binary resets its bounds in some readers, so a fixed one is general.
    fixed, free = np.flatnonzero(model.fixed != FREE), np.flatnonzero(model.fixed == FREE)
    if len(fixed):
        yield from ("Bounds", *(f" {names[k]} = {model.fixed[k]}" for k in fixed))
        yield from ("General", *(f" {names[k]}" for k in fixed))
    if len(free):
        yield from ("Binary", *(f" {names[k]}" for k in free))
    yield "End"


def _signed(number: float) -> str:
    return f"{float(number):+}".removesuffix(".0")


def write_mps(model: Model, stream: IO[bytes]) -> None:
    lp, highs = _highs_model(model), highspy.Highs()
    lp.col_names_ = _legal(model.variables.names(), "mps")
    lp.row_names_ = _legal(model.row_names(), "mps")
    highs.setOptionValue("output_flag", False)
    highs.setOptionValue("small_matrix_value", 1e-12)
    with tempfile.TemporaryDirectory() as folder:
        draft = Path(folder, "model.mps")
        statuses = highs.passModel(lp), highs.writeModel(str(draft))
        # HiGHS does not notice a full disk, so look for the format's last word.
        if highspy.HighsStatus.kError in statuses or not _ends_properly(draft):
            raise InputError(f"The model could not be written in {folder}. Free some disk space.")
        with draft.open("rb") as written:
            shutil.copyfileobj(written, stream)


def _ends_properly(path: Path) -> bool:
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - 16))
        return file.read().split()[-1:] == [b"ENDATA"]

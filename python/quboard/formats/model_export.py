"""Write a Model as LP or MPS, with HiGHS's writer."""

from __future__ import annotations

import re
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import IO

import highspy

from quboard.errors import InputError
from quboard.model import Model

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
    taken = {name for name, new in zip(names, mended, strict=True) if name == new}
    for k, name in enumerate(names):
        if mended[k] != name:
            while mended[k] in taken:
                mended[k] += f"_{k + 1}"
            taken.add(mended[k])
    return mended


def write_model(model: Model, format: str, stream: IO[bytes]) -> None:
    lp, highs = _highs_model(model), highspy.Highs()
    lp.col_names_ = _legal(model.variables.names(), format)
    lp.row_names_ = _legal(model.row_names(), format)
    highs.setOptionValue("output_flag", False)
    highs.setOptionValue("small_matrix_value", 1e-12)
    with tempfile.TemporaryDirectory() as folder:
        draft = Path(folder, f"model.{format}")
        statuses = highs.passModel(lp), highs.writeModel(str(draft))
        # HiGHS does not notice a full disk, so look for the format's last word.
        if highspy.HighsStatus.kError in statuses or not _ends_properly(draft):
            raise InputError(f"The model could not be written in {folder}. Free some disk space.")
        with draft.open("rb") as written:
            shutil.copyfileobj(written, stream)


def _ends_properly(path: Path) -> bool:
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - 16))
        return file.read().split()[-1:] in ([b"end"], [b"ENDATA"])

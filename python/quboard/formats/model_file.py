"""Read an LP or MPS file with HiGHS's reader, and refuse what it would drop or bend."""

from __future__ import annotations

import gzip
import io
import logging
import re
import tempfile
import zlib
from pathlib import Path

import highspy
import numpy as np
from scipy import sparse

from quboard.errors import InputError, one_line
from quboard.formats.files import PathLike, decode, read_bytes, read_stream, shown_name
from quboard.problems.own import Constraint, OwnModel, domain

_MPS_ROWS = re.compile(r"^ROWS[ \t]*$", re.MULTILINE | re.IGNORECASE)
_LP_START = re.compile(
    r"\s*(min|max)(imi[sz]e|imum)?\b|\s*(subject to|such that|s\.?t\.?)\s", re.IGNORECASE
)
_LP_COMMENT = re.compile(r"\\.*|/\*[\s\S]*?\*/")
_FREE_ROW = re.compile(r"^[ \t]*N[ \t]+(\S+)", re.MULTILINE)
_WARNINGS = (int(highspy.HighsLogType.kWarning), int(highspy.HighsLogType.kError))


def read_model(path: PathLike) -> OwnModel:
    name, data = shown_name(path), read_bytes(path)
    if data.startswith(b"\x1f\x8b"):
        try:
            data = read_stream(gzip.GzipFile(fileobj=io.BytesIO(data)), name)
        except (OSError, EOFError, zlib.error) as error:
            raise InputError(f"{name} is a damaged gzip file ({error}). Get it again.") from None
    text = "\n".join(decode(data, name).splitlines()) + "\n"
    if not text.strip():
        raise InputError(f"{name} is empty. Give an LP or MPS file.")
    is_mps = bool(_MPS_ROWS.search(text))
    # HiGHS passes over whatever stands before the first keyword that it knows.
    if not is_mps and not _LP_START.match(_LP_COMMENT.sub("", text)):
        raise InputError(
            f"{name} is neither MPS, which has a ROWS section, nor LP, which begins with "
            "Minimize or Maximize. Check the file's first lines."
        )
    model = _parse(_plain_mps(text, name), "mps", name) if is_mps else _parse(text, "lp", name)
    return _own_model(model, Path(name).name)


def _plain_mps(text: str, name: str) -> str:
    """The text with its sense spelt as HiGHS reads it. It would minimise under the others."""
    head, rows = _MPS_ROWS.split(text, maxsplit=1)
    for row in _FREE_ROW.findall(rows.partition("\nCOLUMNS")[0])[1:]:
        logging.getLogger("quboard").warning("%s: the free row %r is left out.", name, row)
    if "OBJSENSE" not in head.upper():
        # PuLP gives the sense in a comment.
        head += "OBJSENSE MAX\n" * bool(re.search(r"^\*SENSE:Max", head, re.MULTILINE))

    def sense(found: re.Match[str]) -> str:
        word = found[1][:3].upper()
        if word not in ("MAX", "MIN"):
            raise InputError(f"{name} has the sense {one_line(found[1], 20)}. Write MAX or MIN.")
        return f"OBJSENSE\n {word}"

    return re.sub(r"(?im)^OBJSENSE\s+(\S+)", sense, head) + "ROWS" + rows


def _parse(text: str, suffix: str, name: str) -> highspy.HighsModel:
    highs, complaints = highspy.Highs(), []

    def listen(event: highspy.HighsCallbackEvent) -> None:
        # A variable that is repeated in a row loses nothing.
        if int(event.data_out.log_type) in _WARNINGS and "are summed" not in event.message:
            complaints.append(event.message)

    highs.setOptionValue("log_to_console", False)
    highs.setOptionValue("small_matrix_value", 1e-12)
    highs.cbLogging += listen
    with tempfile.TemporaryDirectory() as folder:
        # HiGHS goes by a lower-case extension, and reads neither pipes nor a byte-order mark.
        copy = Path(folder, f"model.{suffix}")
        copy.write_text(text, encoding="utf-8")
        status = highs.readModel(str(copy))
    if complaints or status == highspy.HighsStatus.kError:
        cause = one_line(complaints[0].replace(str(copy), name)) if complaints else "a syntax error"
        raise InputError(f"Cannot read all of {name} as {suffix.upper()}. HiGHS reports: {cause}")
    return highs.getModel()


def _own_model(model: highspy.HighsModel, name: str) -> OwnModel:
    lp, hessian = model.lp_, model.hessian_
    names = list(lp.col_names_)
    if len(set(names)) != lp.num_col_:
        raise InputError(f"{name} gives two variables the same name. Rename one.")
    for entry in np.flatnonzero(hessian.value_):
        first = names[np.searchsorted(hessian.start_, entry, side="right") - 1]
        raise InputError(
            f"The objective has the quadratic term {first}*{names[hessian.index_[entry]]}. "
            "Quboard takes linear models only."
        )
    kinds = list(lp.integrality_) or [highspy.HighsVarType.kContinuous] * len(names)
    domains = {}
    for variable, kind, lower, upper in zip(
        names, kinds, lp.col_lower_, lp.col_upper_, strict=True
    ):
        if kind in (highspy.HighsVarType.kSemiContinuous, highspy.HighsVarType.kSemiInteger):
            raise InputError(
                f"Variable {variable} is semi-continuous. Quboard takes 0/1 variables only."
            )
        domains[variable] = domain(variable, kind == highspy.HighsVarType.kInteger, lower, upper)
    a = lp.a_matrix_
    rows = sparse.csc_array((a.value_, a.index_, a.start_), (lp.num_row_, lp.num_col_)).tocsr()
    row_names = list(lp.row_names_)
    if len(row_names) != lp.num_row_:
        raise InputError(f"{name} gives two rows the same name. Rename one.")
    constraints = []
    for r, (lower, upper) in enumerate(zip(lp.row_lower_, lp.row_upper_, strict=True)):
        span = slice(rows.indptr[r], rows.indptr[r + 1])
        terms = {
            names[k]: float(c) for k, c in zip(rows.indices[span], rows.data[span], strict=True)
        }
        constraints.append(Constraint(row_names[r], terms, float(lower), float(upper)))
    costs = {variable: float(c) for variable, c in zip(names, lp.col_cost_, strict=True) if c}
    maximise = lp.sense_ == highspy.ObjSense.kMaximize
    return OwnModel(name, domains, constraints, costs, lp.offset_, maximise)

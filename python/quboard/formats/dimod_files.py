"""Recognise and load the files that dimod saves, and label ours. Nothing here unpickles."""

from __future__ import annotations

import codecs
import io
import re
import zipfile
from collections.abc import Hashable
from typing import Any

import numpy as np
import orjson

from quboard import limits
from quboard.core.exact import Array
from quboard.core.json_data import is_json_scalar
from quboard.errors import InputError, one_line
from quboard.formats.pairs import require_size

_JSON_OBJECT = re.compile(rb"(?:\xef\xbb\xbf)?\s*\{")
_JSON_TYPE = re.compile(rb'"type"\s*:\s*"BinaryQuadraticModel"')
_VARTYPES = 4
"""Binary, spin, integer and real."""


def dimod_label(label: Hashable) -> Hashable:
    """A label as it stands in dimod's JSON, which holds text, numbers and flat tuples of those.

    Any other stands as its variable's name, as it does in an LP file.
    """
    parts = label if isinstance(label, tuple) else (label,)
    plain = tuple(each.item() if isinstance(each, np.number | np.str_) else each for each in parts)
    if not all(map(is_json_scalar, plain)) or label is None:
        return str(label)
    return plain if isinstance(label, tuple) else plain[0]


def read_dimod(data: bytes, name: str) -> Any | None:
    """The dimod model in a file's bytes, or None if the file is not one of dimod's.

    Args:
        data: JSON from a BQM's ``to_serializable``, or what ``to_file`` of a BQM, QM or CQM gave.
        name: What messages call the file.
    """
    if data.startswith(b"DIMODDQM"):
        raise InputError(
            f"{name} is a discrete quadratic model. Convert it with dimod's "
            "ConstrainedQuadraticModel.from_discrete_quadratic_model, and save that."
        )
    if data.startswith((b"DIMODBQM", b"DIMODQM", b"DIMODCQM")):
        load = _from_binary
    elif _JSON_OBJECT.match(data) and _JSON_TYPE.search(data):
        load = _from_json
    else:
        return None
    try:
        return load(data)
    except InputError as error:
        raise type(error)(f"{name}: {error}") from None
    except Exception as error:
        # dimod's loaders raise whatever the damage leads to, from KeyError to BadZipFile.
        cause = f"it lacks {error}" if isinstance(error, KeyError) else one_line(error, 120)
        raise InputError(
            f"{name} is a damaged dimod file: {cause.rstrip('.')}. Save it again."
        ) from None


def _from_binary(data: bytes) -> Any:
    from dimod.serialization import fileview

    # These two have no checksum, and dimod's loaders crash the process on an index out of range.
    if data.startswith(b"DIMODBQM"):
        _check_bqm(io.BytesIO(data))
    elif data.startswith(b"DIMODQM"):
        _check_qm(io.BytesIO(data))
    else:
        _check_cqm(io.BytesIO(data))
    return fileview.load(io.BytesIO(data))


def _check_bqm(stream: io.BytesIO) -> None:
    from dimod.serialization import fileview

    header = fileview.read_header(stream, b"DIMODBQM").data
    size, interactions = header["shape"]
    require_size(size, interactions)
    bias = np.dtype(header["dtype"])
    stream.seek(bias.itemsize + size * (np.dtype(header["ntype"]).itemsize + bias.itemsize), 1)
    neighbour = np.dtype([("index", header["itype"]), ("bias", bias)])
    _require_indices(np.frombuffer(stream.read(), neighbour, 2 * interactions)["index"], size)


def _check_qm(stream: io.BytesIO) -> None:
    from dimod.serialization import fileview

    header = fileview.read_header(stream, b"DIMODQM").data
    require_size(*header["shape"])
    size, bias = header["shape"][0], np.dtype(header["dtype"])
    domain = np.dtype([("vartype", np.int8), ("lower", bias), ("upper", bias)])
    vartypes = np.frombuffer(fileview.VartypesSection.load(stream), domain, size)["vartype"]
    if not np.isin(vartypes, range(_VARTYPES)).all():
        raise ValueError("a variable has an unknown type")
    fileview.OffsetSection.load(stream, dtype=bias)
    fileview.LinearSection.load(stream, dtype=bias, num_variables=size)
    neighbour = np.dtype([("index", np.int32), ("bias", bias)])
    for variable in range(size):
        count, section = fileview.NeighborhoodSection.load(stream)
        _require_indices(np.frombuffer(section, neighbour, count)["index"], variable + 1)


def _check_cqm(stream: io.BytesIO) -> None:
    from dimod.serialization import fileview

    remedy = "Give a smaller model."
    biases = fileview.read_header(stream, b"DIMODCQM").data["num_biases"]
    limits.within("Coefficients", biases, 2 * limits.NONZEROS, remedy)
    unzipped = sum(member.file_size for member in zipfile.ZipFile(stream).infolist())
    limits.within("Bytes once unzipped", unzipped, limits.FILE_BYTES, remedy)


def _require_indices(indices: Array, size: int) -> None:
    if not ((indices >= 0) & (indices < size) & (indices == np.rint(indices))).all():
        raise ValueError("a quadratic term names a variable that it does not have")


def _from_json(data: bytes) -> Any:
    import dimod
    from dimod.variables import iter_deserialize_variables

    record = orjson.loads(data.removeprefix(codecs.BOM_UTF8))
    labels = list(iter_deserialize_variables(record["variable_labels"]))
    linear = np.array(record["linear_biases"], float)
    products = np.array(record["quadratic_biases"], float)
    first = np.array(record["quadratic_head"], float)
    second = np.array(record["quadratic_tail"], float)
    # dimod trusts these, and would allocate for whatever index it is given.
    if linear.shape != (len(labels),) or len(set(labels)) != len(labels):
        raise ValueError("its labels and its linear biases do not pair up")
    if not first.shape == second.shape == products.shape == (len(products),):
        raise ValueError("its lists of quadratic terms differ in length")
    _require_indices(np.concatenate([first, second]), len(labels))
    if (first == second).any():
        raise ValueError("a quadratic term pairs a variable with itself")
    counts = record.get("num_variables", len(labels)), record.get("num_interactions", len(first))
    if counts != (len(labels), len(first)):
        raise ValueError("num_variables or num_interactions disagrees with its lists")
    return dimod.BinaryQuadraticModel.from_numpy_vectors(
        linear,
        (first.astype(np.int64), second.astype(np.int64), products),
        float(record["offset"]),
        record["variable_type"],
        variable_order=labels,
    )

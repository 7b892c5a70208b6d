"""Model files in and out: LP, MPS, QPLIB and MathOptFormat, and solvers' solution files."""

from quboard.formats.models.export import write_lp, write_mps
from quboard.formats.models.mof_export import write_mof
from quboard.formats.models.reading import parse_model, read_model
from quboard.formats.models.solutions import read_values

__all__ = ["parse_model", "read_model", "read_values", "write_lp", "write_mof", "write_mps"]

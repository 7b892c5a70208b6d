"""Model files in and out: LP, MPS, QPLIB and MathOptFormat, and solvers' solution files."""

from quboard.formats.models.export import write_lp, write_mps
from quboard.formats.models.reading import parse_model, read_model

__all__ = ["parse_model", "read_model", "write_lp", "write_mps"]

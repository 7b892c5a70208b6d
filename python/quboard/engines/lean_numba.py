"""Imported first in a new worker, this loads Numba without SciPy's linear algebra.

Numba imports it only to learn whether BLAS is there, which is a fifth of a search's start-up.
No kernel here uses BLAS.
"""

import contextlib
import importlib
import sys

_BLAS = "scipy.linalg.cython_blas"

if _BLAS not in sys.modules:
    sys.modules[_BLAS] = None  # type: ignore[assignment]
    with contextlib.suppress(ImportError):
        importlib.import_module("numba.np.arraymath")
    del sys.modules[_BLAS]

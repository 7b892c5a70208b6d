"""The built wheel carries what is not Python, and the package finds it from any folder."""

import subprocess
import sys
import zipfile

from hatchling.builders.wheel import WheelBuilder
from support import ROOT

PROBE = """
import sys
sys.path[:] = [sys.argv[1], *(entry for entry in sys.path if not entry.startswith(sys.argv[2]))]
from juliapkg.deps import deps_files
from quboard.runtime.julia.environment import shipped
print(shipped("julia") / "src" / "Quboard.jl", shipped("juliapkg.json"), *deps_files(), sep="\\n")
"""


def test_the_julia_files_are_found(tmp_path):
    (wheel,) = WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"])
    site = tmp_path.resolve() / "site"
    zipfile.ZipFile(wheel).extractall(site)
    command = [sys.executable, "-c", PROBE, site, ROOT / "python"]
    source, listing, *discovered = subprocess.check_output(command, cwd="/", text=True).splitlines()
    assert source == str(site / "quboard/julia/src/Quboard.jl")
    assert listing == str(site / "quboard/juliapkg.json") and listing in discovered
    assert "module Quboard" in (site / "quboard/julia/src/Quboard.jl").read_text()
    assert (site / "quboard/report/report.html.jinja").exists()

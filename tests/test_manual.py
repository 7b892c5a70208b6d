"""The manual's commands, code, links and tables, the docstrings' examples, and examples/."""

import contextlib
import doctest
import importlib
import io
import os
import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest
from commands import run
from quboard import limits
from quboard.engines import registry
from support import ROOT, need

DOCS = ROOT / "docs"
BLOCK = re.compile(r"^```(sh|python)\n(.*?)^```", re.MULTILINE | re.DOTALL)
PAGES = [page for page in sorted(DOCS.glob("*.md")) if BLOCK.search(page.read_text())]
SOURCE = ROOT / "python"
WITH_EXAMPLES = [path for path in sorted(SOURCE.rglob("*.py")) if ">>>" in path.read_text()]


def execute(*command, code=0):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(command, env={**os.environ, "PATH": path}, capture_output=True, text=True)
    assert done.returncode == code, f"{command}\n{done.stdout}{done.stderr}"
    return done.stdout


def command(line):
    """What a line of shell prints. A lone command runs in this process, with bash's words."""
    code = int(line.partition("# exit ")[2] or 0)
    if "|" in line:
        return execute("bash", "-o", "pipefail", "-c", line, code=code)
    program, *words = execute("bash", "-c", f"printf '%s\\n' {line}").splitlines()
    assert program == "quboard"
    done = run(*words)
    assert done.returncode == code, f"{line}\n{done.stdout}{done.stderr}"
    return done.stdout


def outputs(blocks):
    """What each block prints. They run in order, and the Python ones share their names."""
    names = {"__name__": "__main__"}
    for kind, text in blocks:
        if kind == "python":
            with contextlib.redirect_stdout(io.StringIO()) as printed:
                exec(text, names)
            yield printed.getvalue()
        else:
            yield "".join(map(command, text.replace("\\\n", "").splitlines()))


@pytest.fixture
def _in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(registry, "_SOLVERS", dict(registry._SOLVERS))


@pytest.mark.usefixtures("_in_a_new_folder")
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_page(page):
    blocks = BLOCK.findall(page.read_text())
    if any("import pulp" in text for _, text in blocks):
        pytest.importorskip("pulp")
    list(outputs(blocks))


def anchors(page):
    prose = re.sub(r"^```.*?^```", "", page.read_text(), flags=re.MULTILINE | re.DOTALL)
    headings = re.findall(r"^#+ (.*)", prose, re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_links_and_pictures_lead_somewhere():
    link = re.compile(r'(?:\]\(|src=")([^)#:"]*)(?:#([^)"]+))?[)"]')
    broken = []
    for page in (*ROOT.glob("*.md"), *DOCS.rglob("*.md"), *(ROOT / "examples").glob("*.ipynb")):
        for file, anchor in link.findall(page.read_text()):
            target = page.parent / file if file else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {file}#{anchor}")
    assert broken == []


def test_no_text_runs_into_a_table():
    """Markdown takes a line that follows a table for another row."""
    pages = (*ROOT.glob("*.md"), *DOCS.rglob("*.md"))
    run_on = re.compile(r"^\|.*\n([^|\n].*)", re.MULTILINE)
    assert [line for page in pages for line in run_on.findall(page.read_text())] == []


def test_the_readme_links_to_every_page():
    readme = (ROOT / "README.md").read_text()
    pages = [page.relative_to(ROOT).as_posix() for page in DOCS.rglob("*.md")]
    assert [page for page in pages if f"({page}" not in readme] == []


def test_the_stated_limits_are_the_real_ones():
    stated = (DOCS / "commands.md").read_text().partition("## Limits")[2]
    for limit in (
        limits.QUEENS,
        limits.MAGIC,
        limits.NONZEROS,
        limits.COUPLERS,
        limits.SAMPLE_BITS,
    ):
        assert re.search(rf" {limit:,}[; ]", stated)


@pytest.mark.parametrize("path", WITH_EXAMPLES, ids=lambda path: path.stem)
def test_docstrings(path):
    module = importlib.import_module(".".join(path.relative_to(SOURCE).with_suffix("").parts))
    failed, tried = doctest.testmod(module)
    assert tried and not failed


@pytest.mark.usefixtures("_in_a_new_folder")
def test_the_annealing_study(tmp_path, monkeypatch, capsys):
    script = str(ROOT / "examples" / "annealing_study.py")
    monkeypatch.setattr(sys, "argv", [script])
    runpy.run_path(script)
    output = capsys.readouterr().out
    assert "8 of 8 solutions" in output and "solved by decompose" in output
    assert (tmp_path / "queens-8.html").exists()


@pytest.mark.usefixtures("_in_a_new_folder")
@pytest.mark.parametrize(
    ("script", "said"),
    [("call_julia.py", "solved by jump-cbc"), ("jump_against_pyomo.py", "N = 128: the same")],
)
def test_the_jump_examples(script, said):
    need("jump-highs")
    assert said in execute(sys.executable, ROOT / "examples" / script)

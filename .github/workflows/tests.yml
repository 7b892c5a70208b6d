name: tests
on: [push, pull_request]
permissions:
  contents: read

jobs:
  python:
    runs-on: ubuntu-latest
    strategy:
      matrix:
        python: ["3.11", "3.14"]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - run: bash .ci/run

  julia:
    runs-on: ubuntu-latest
    strategy:
      matrix:
        julia: ["1.10", "1.11"]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - uses: julia-actions/setup-julia@v2
        with:
          version: ${{ matrix.julia }}
      - uses: julia-actions/cache@v2
      - run: julia --project=julia -e 'import Pkg; Pkg.instantiate(); Pkg.test()'
      - run: julia --project=julia examples/queens.jl
      - run: pip install -e ".[test]"
      - run: PYTHON_JULIAPKG_EXE="$(command -v julia)" quboard setup julia
      - run: pytest -k "jump or julia"
        env:
          QUBOARD_REQUIRE: jump

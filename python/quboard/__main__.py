"""Run the command line as ``python -m quboard``."""

from quboard.cli.main import main

main()

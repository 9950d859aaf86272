"""`python -m tilework` runs the command."""

from tilework.cli import run

run()

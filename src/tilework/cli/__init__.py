"""The `tilework` command: `run` is the installed entry point, and `main` runs it in this process.

`app` registers the modules of `commands/`, which share the option groups of `options/`.
`base_command` wraps each of them, `flags` spells parameters as flags, and `console` writes to
standard error. Numba, NumPy and Polars load only inside a command, so that `--help` is fast.
"""

from tilework.cli.app import main, run

__all__ = ["main", "run"]

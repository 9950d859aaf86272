"""The --output option, and the checks of output paths that run before any long work."""

from collections.abc import Collection
from pathlib import Path
from typing import Any

from typer import Option

from tilework.core.errors import InputError, Parameter
from tilework.io.disk import STANDARD_STREAM, as_path, validate_output_path


def build_output_option(help_text: str) -> Any:
    return Option("--output", "-o", metavar="PATH", help=help_text)


def resolve_output_path(
    output: Path | None, suffixes: Collection[str], source: Path, option_name: str = "output"
) -> Path | None:
    """Return `output` with ~ expanded. It must be writable, and must not be the file `source`."""
    if output is None or (output == STANDARD_STREAM and STANDARD_STREAM.name in suffixes):
        return output
    output, source = as_path(output), as_path(source)
    validate_output_path(output, suffixes)
    reject_input_overwrite(output, source, option_name)
    return output


def reject_input_overwrite(output: Path, source: Path, option_name: str = "output") -> None:
    if output.exists() and source.exists() and output.samefile(source):
        raise InputError(
            Parameter(option_name, output),
            f" would overwrite the input, {source}; choose another name",
        )

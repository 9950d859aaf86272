"""Single arguments and options that several commands take."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

_DATA_HELP = "CSV, Excel, Parquet and more; - is stdin."

RepeatedText = list[str] | None
DataFile = Annotated[Path, Argument(metavar="FILE", help=_DATA_HELP)]
# A string, since a `Path` would collapse the double slash of a URL for --scheduler.
DataLocation = Annotated[str, Argument(metavar="FILE", help=_DATA_HELP)]
SummaryFile = Annotated[Path, Argument(metavar="SUMMARY", help="A saved summary (.json).")]
# `BaseCommand` applies the parameter named `threads` to the whole command.
Threads = Annotated[int | None, Option(help="By default, one for each core.")]
Limit = Annotated[int, Option(min=0, help="How many lines of the table to print.")]


def parse_number_option(text: str | None) -> Any:
    """A float, or text that the library then validates."""
    with suppress(ValueError):
        return None if text is None else float(text)
    return text

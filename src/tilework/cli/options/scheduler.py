"""The --scheduler option, which runs a command on a Dask cluster."""

import signal
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

from typer import Option

import tilework as tw
from tilework.cli.console import print_message
from tilework.cli.flags import rename_parameters
from tilework.cli.options.mining import MiningOptions, normalize_item_labels
from tilework.cli.options.output import reject_input_overwrite
from tilework.cli.options.reading import ReadingOptions
from tilework.core.errors import InputError, Parameter
from tilework.core.text import format_count

Scheduler = Annotated[
    str | None,
    Option(
        metavar="ADDRESS",
        help="Run on this Dask cluster, or a new local one. FILE is then a directory or URL.",
    ),
]


@contextmanager
def open_cluster_input(
    address: str, location: str | Path, reading: ReadingOptions, output: Path | None = None
) -> Iterator[dict[str, Any]]:
    """Connect, and yield the `frame`, `row`, `item` and `client` arguments of a cluster function.

    `output` must not be one of the input files.
    """
    try:
        from tilework import cluster
    except ModuleNotFoundError:
        raise InputError(
            Parameter("scheduler", address), " needs Dask; run: pip install 'tilework[dask]'"
        ) from None
    from tilework.cluster.listing import list_data_files
    from tilework.cluster.partitioned_data import validate_pair_columns

    arguments = {"row": None, "item": None} | reading.to_arguments()
    frame = cluster.read_folder(location, **arguments)
    if output is not None and output.exists():
        for file in list_data_files(location):
            reject_input_overwrite(output, Path(file.path))
    row, item = validate_pair_columns(arguments["row"], arguments["item"])
    with (
        _ignore_sigpipe(),
        rename_parameters(address="scheduler"),
        cluster.connect(address) as client,
    ):
        files = format_count(frame.npartitions, "file")
        print_message(f"Reading {location} as pairs, from {files}, on the cluster.")
        yield {"frame": frame, "row": row, "item": item, "client": client}


@contextmanager
def mine_on_cluster(
    address: str,
    location: str | Path,
    mining: MiningOptions,
    reading: ReadingOptions,
    output: Path | None,
    max_results: float,
) -> Iterator["tw.Itemsets"]:
    """Yield the itemsets while the client is connected, so that rules can count their sides."""
    options = dict(vars(mining))
    reject_local_options({name: options.pop(name) for name in ("weights", "threads")})
    if mining.top is None:
        mining.validate_threshold()
    options["include"] = normalize_item_labels(mining.include)
    options["exclude"] = normalize_item_labels(options.pop("without"))
    with open_cluster_input(address, location, reading, output) as cluster_input:
        with rename_parameters(exclude="without"):
            itemsets = tw.cluster.mine(**cluster_input, **options, max_results=max_results)
        yield itemsets


@contextmanager
def _ignore_sigpipe() -> Iterator[None]:
    """A write to a dead worker's socket raises SIGPIPE, at which `run` would exit silently."""
    if not hasattr(signal, "SIGPIPE") or threading.current_thread() is not threading.main_thread():
        yield
        return
    previous_handler = signal.signal(signal.SIGPIPE, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGPIPE, previous_handler)


def reject_local_options(options: Mapping[str, Any]) -> None:
    """Raise if any of these options, which a cluster does not support, has a value, even 0."""
    for name, value in options.items():
        if value is not None and value is not False:
            raise InputError(
                Parameter(name, value),
                " does not work with ",
                Parameter("scheduler"),
                "; leave it out",
            )

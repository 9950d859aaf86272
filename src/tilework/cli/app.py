"""The Typer application, its exit statuses and the setup of its process."""

import errno
import gc
import io
import re
import signal
import sys
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress

import typer

import tilework as tw
from tilework.cli.base_command import BaseCommand, Invocation
from tilework.cli.commands.assign import run_assign
from tilework.cli.commands.compare import run_compare
from tilework.cli.commands.compile import run_compile
from tilework.cli.commands.count import run_count
from tilework.cli.commands.describe import run_describe
from tilework.cli.commands.diff import run_diff
from tilework.cli.commands.discover import run_discover
from tilework.cli.commands.expand import run_expand
from tilework.cli.commands.from_tables import run_from_tables
from tilework.cli.commands.mine import run_mine
from tilework.cli.commands.pairs import run_pairs
from tilework.cli.commands.recommend import run_recommend
from tilework.cli.commands.rows import run_rows
from tilework.cli.commands.rules import run_rules
from tilework.cli.commands.show import run_show
from tilework.cli.commands.summarize import run_summarize
from tilework.cli.commands.tradeoff import run_tradeoff
from tilework.cli.commands.verify import run_verify
from tilework.cli.console import print_message
from tilework.cli.options.groups import flatten_option_groups
from tilework.core.errors import InputError

_COMMANDS: dict[str, Callable[..., None]] = {
    "describe": run_describe,
    "discover": run_discover,
    "summarize": run_summarize,
    "tradeoff": run_tradeoff,
    "mine": run_mine,
    "rules": run_rules,
    "pairs": run_pairs,
    "compare": run_compare,
    "recommend": run_recommend,
    "count": run_count,
    "rows": run_rows,
    "show": run_show,
    "from-tables": run_from_tables,
    "assign": run_assign,
    "diff": run_diff,
    "verify": run_verify,
    "expand": run_expand,
    "compile": run_compile,
}
_ERROR_STATUS = 2
_ALLOCATIONS_PER_COLLECTION = 200_000  # At the default, collections slow down imports by a fifth.
_DISK_FULL_ERRNOS = errno.ENOSPC, errno.EDQUOT, errno.EFBIG
# Python, Arrow and the dynamic loader report these allocation failures without a specific
# exception type or an errno, so only their text identifies them.
_ALLOCATION_FAILURE = re.compile(
    "can't start new thread|launch worker thread|failed to map segment"
)


def build_app(names: Collection[str] = _COMMANDS) -> typer.Typer:
    """With only the commands in `names`, since Typer takes a tenth of a second for all."""
    app = typer.Typer(
        help="Find the structure in 0/1 data: overlapping tiles and frequent itemsets.",
        add_completion=False,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback()(lambda: None)  # Otherwise a single command would be called without its name.
    for name in names:
        app.command(name, cls=BaseCommand)(flatten_option_groups(_COMMANDS[name]))
    return app


def main(arguments: Sequence[str] | None = None, *, owns_process: bool = False) -> int:
    """Run a command. Return 0, 1 if `verify` found a difference, 2 on error, or 130 on Ctrl-C.

    With `owns_process`, --threads also caps the process-wide thread pools of native libraries.
    """
    arguments = sys.argv[1:] if arguments is None else arguments
    command = [name for name in arguments[:1] if name in _COMMANDS]
    try:
        if list(arguments) == ["--version"]:
            print("tilework", tw.__version__, flush=True)
            return 0
        status = build_app(command or _COMMANDS)(
            _insert_default_report_path(arguments) or ["--help"],
            prog_name="tilework",
            standalone_mode=False,
            obj=Invocation(owns_process),
        )
        sys.stdout.flush()
        return status or 0
    except InputError as error:
        cause = str(error)
    except typer.TyperException as error:
        help_command = " ".join(["tilework", *command, "--help"])
        cause = f"{error.format_message().rstrip('.')}. See {help_command}."
    except OSError as error:
        # A failed write to a named file raises InputError instead.
        is_stdout_full = error.errno in _DISK_FULL_ERRNOS and not error.filename
        cause = f"cannot write standard output: {error.strerror}" if is_stdout_full else str(error)
    except Exception as error:
        if not (isinstance(error, MemoryError) or _ALLOCATION_FAILURE.search(str(error))):
            raise
        cause = "out of memory; filter or sample the data, or use a machine with more"
    print_message(f"tilework: {cause}")
    return _ERROR_STATUS


def _insert_default_report_path(arguments: Sequence[str]) -> list[str]:
    """A bare --report means report.html. Typer has no options whose value is optional."""
    next_arguments = [*arguments[1:], "-"]
    return [
        "--report=report.html" if argument == "--report" and following.startswith("-") else argument
        for argument, following in zip(arguments, next_arguments, strict=False)
    ]


def run() -> None:
    """The installed entry point: `main`, with the signal and stream handling of a shell tool."""
    if hasattr(signal, "SIGPIPE"):  # Exit silently when a reader such as `head` closes the pipe.
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    # SystemExit unwinds the stack, which deletes temporary files.
    signal.signal(signal.SIGTERM, lambda signal_number, _: sys.exit(128 + signal_number))
    if not isinstance(sys.stdout.buffer, io.BufferedIOBase):  # `python -u` ignores a short write.
        sys.stdout = io.TextIOWrapper(
            io.BufferedWriter(io.FileIO(sys.stdout.fileno(), "w", closefd=False)),
            sys.stdout.encoding,
            line_buffering=True,
        )
    sys.stdout.reconfigure(errors="backslashreplace")
    gc.set_threshold(_ALLOCATIONS_PER_COLLECTION)
    try:
        status = main(owns_process=True)
    except OSError:  # Standard error is unwritable too, so only the status reports the failure.
        status = _ERROR_STATUS
    for stream in sys.stdout, sys.stderr:
        try:
            stream.flush()
        except OSError:  # Left open, it would fail again at exit and change the status.
            with suppress(OSError):
                stream.close()
    gc.freeze()  # The collection at exit would visit every imported object.
    sys.exit(status)

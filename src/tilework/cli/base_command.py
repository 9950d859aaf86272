"""What every command shares: argument checks, the thread limit and flag spelling in messages."""

import os
from collections import Counter
from typing import Any, NamedTuple

from typer.core import TyperCommand, TyperOption

from tilework.cli.compilation.workers import assist_compilation
from tilework.cli.console import print_notices
from tilework.cli.flags import FlagFormatter
from tilework.core.errors import InputError
from tilework.core.parallel import limit_threads

# Each library reads its variable when it loads, which is after the arguments are parsed.
_THREAD_POOL_VARIABLES = (
    "POLARS_MAX_THREADS",
    "OMP_NUM_THREADS",  # Arrow's CPU pool, and any BLAS that uses OpenMP.
    "ARROW_IO_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",  # Apple's Accelerate.
)


class Invocation(NamedTuple):
    """The context object. Only a command that owns its process may change global settings."""

    owns_process: bool


class BaseCommand(TyperCommand):
    """The class of every `tilework` command."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Reject a repeated single-valued option, of which Typer would keep only the last value."""
        occurrences = self.make_parser(ctx).parse_args(args=list(args))[2]
        for option, count in Counter(occurrences).items():
            if count > 1 and isinstance(option, TyperOption) and not option.multiple:
                flags = " or ".join(_get_flags(option))
                raise InputError(
                    f"{flags} is given {count} times, but takes one value; give it once"
                )
        return super().parse_args(ctx, args)

    def invoke(self, ctx: Any) -> Any:
        """Run within the --threads limit. Errors and notices name this command's flags."""
        options = (option for option in self.params if isinstance(option, TyperOption))
        formatter = FlagFormatter({flag for option in options for flag in _get_flags(option)})
        threads = ctx.params.get("threads")
        try:
            with print_notices(formatter.format_message), limit_threads(threads) as thread_count:
                if not ctx.obj.owns_process:
                    return super().invoke(ctx)
                if threads is not None:
                    _cap_native_thread_pools(thread_count)
                is_drawn = bool(ctx.params.get("plot") or ctx.params.get("report"))
                with assist_compilation(str(self.name), is_drawn, thread_count):
                    return super().invoke(ctx)
        except InputError as error:
            raise InputError(formatter.format_message(error.message)) from error


def _get_flags(option: TyperOption) -> list[str]:
    return [*option.opts, *option.secondary_opts]


def _cap_native_thread_pools(thread_count: int) -> None:
    """Cap the pools of Polars, Arrow and BLAS. A lower limit in the environment is kept."""
    for variable in _THREAD_POOL_VARIABLES:
        current_limit = os.environ.get(variable, "")
        if not (current_limit.isdecimal() and 0 < int(current_limit) < thread_count):
            os.environ[variable] = str(thread_count)

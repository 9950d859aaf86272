"""`tradeoff` and its result: a summary's metrics for each limit on the number of tiles."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from tilework.api.summary import Summary
from tilework.core.arrays import Array
from tilework.core.errors import InputError, Parameter
from tilework.core.parallel import limit_threads
from tilework.core.printing import Printable, Printout, format_printout
from tilework.core.transactions import Transactions
from tilework.core.types import DataLike, FalsePositiveBudget, FilePath, ProgressCallback
from tilework.core.validation import validate_integer
from tilework.io.conversion import as_transactions
from tilework.io.disk import as_path, validate_output_path
from tilework.io.writers.named_tables import NAMED_TABLE_SUFFIXES, save_tables
from tilework.io.writers.tables import convert_to_pandas, convert_to_polars
from tilework.presentation.plots.saving import PLOT_SUFFIXES, save_plot
from tilework.presentation.text.tradeoff import describe_tradeoff
from tilework.tiling.model.limits import Limits, validate_effort
from tilework.tiling.model.measured_tiling import MeasuredTiling
from tilework.tiling.model.metrics import Metrics
from tilework.tiling.tradeoff.curve import TradeoffCurve
from tilework.tiling.tradeoff.sweep import sweep

if TYPE_CHECKING:
    import pandas as pd
    import polars as pl
    from matplotlib.axes import Axes


@dataclass(frozen=True, eq=False, repr=False)
class Tradeoff(Printable):
    """A summary's metrics for each limit on the number of tiles, from 1 up, as NumPy arrays."""

    _curve: TradeoffCurve
    _options: dict[str, Any]
    _threads: int

    def __len__(self) -> int:
        return len(self._curve)

    @property
    def data(self) -> Transactions:
        """The summarized `Transactions`."""
        return self._curve.data

    @property
    def max_false_positives(self) -> FalsePositiveBudget:
        """The false positive budget of every summary."""
        return self._curve.max_false_positives

    @property
    def max_tiles(self) -> Array:
        """The limits: 1, 2, 3 and so on."""
        return self._curve.max_tiles

    @property
    def n_tiles(self) -> Array:
        """The number of tiles in each summary: its limit, or fewer if more gain nothing."""
        return self._curve.n_tiles

    @property
    def covered(self) -> Array:
        """The number of ones that each summary covers."""
        return self._curve.covered

    @property
    def coverage(self) -> Array:
        """`covered` as a fraction of the ones."""
        return self._curve.coverage

    @property
    def cost(self) -> Array:
        """Each summary's cost: the rows plus the items of its tiles."""
        return self._curve.cost

    @property
    def false_positives(self) -> Array:
        """The number of zeros that each summary covers."""
        return self._curve.false_positives

    @property
    def errors(self) -> Array:
        """Missed ones plus false positives."""
        return self._curve.errors

    @property
    def knee(self) -> int | None:
        """The number of tiles after which the gain per tile drops sharply, or `None`."""
        return self._curve.knee

    @property
    def bend(self) -> int | None:
        """The number of tiles at which the curve bends most, or `None` if it is nearly straight.

        It is an estimate for curves without a knee, and depends on `max_tiles`.
        """
        return self._curve.bend

    def losses(self) -> tuple[str, Array]:
        """The name and the values of the metric that more tiles reduce under this budget."""
        return self._curve.get_losses()

    def summary(self, max_tiles: int | None = None) -> Summary:
        """The summary for the limit `max_tiles`, by default the knee."""
        parameter = Parameter("max_tiles", max_tiles)
        if max_tiles is None and self.knee is None:
            raise InputError(
                "there is no clear knee; give ", parameter, f", from 1 to {len(self):,}"
            )
        limit = validate_integer("max_tiles", self.knee if max_tiles is None else max_tiles)
        if limit > len(self):
            raise InputError(parameter, f" must be from 1 to {len(self):,}, not {max_tiles!r}")
        tiles, options = self._curve.get_ordered_tiles(limit), self._options | {"max_tiles": limit}
        return Summary(MeasuredTiling(self.data, tiles, options, threads=self._threads))

    def _build_table(self) -> dict[str, Array]:
        names = "max_tiles", "n_tiles", "covered", "coverage", "cost", "false_positives", "errors"
        table = {name: getattr(self, name) for name in names}
        return table | {"is_knee": np.where(self.max_tiles == self.knee, 1, 0)}

    def to_pandas(self) -> "pd.DataFrame":
        """A column for `max_tiles` and for each metric, and `is_knee`, which is 0 or 1."""
        return convert_to_pandas(self._build_table())

    def to_polars(self) -> "pl.DataFrame":
        """The table of `to_pandas`, for Polars."""
        return convert_to_polars(self._build_table())

    def plot(self, axes: "Sequence[Axes] | None" = None) -> "tuple[Axes, ...]":
        """Draw coverage, false positives and cost on three Matplotlib axes, and return them."""
        from tilework.presentation.plots.tradeoff import plot_tradeoff

        return plot_tradeoff(self._curve, axes)

    def save(self, path: FilePath) -> list[Path]:
        """Write the table (.csv, .parquet, .xlsx) or the plot (.png, .svg, .pdf).

        Returns the files written.
        """
        path = as_path(path)
        validate_output_path(path, NAMED_TABLE_SUFFIXES + PLOT_SUFFIXES)
        if path.suffix.lower() not in PLOT_SUFFIXES:
            return save_tables(path, {"tradeoff": self._build_table()})
        save_plot(lambda: self.plot()[0], path)
        return [path]

    def describe(self, limit: int = 30) -> str:
        """A description of the knee, and a table of about `limit` evenly spaced records."""
        return format_printout(self._build_printout(limit))

    def _build_printout(self, limit: int = 30) -> Printout:
        return describe_tradeoff(self._curve, validate_integer("limit", limit, minimum=0))


def tradeoff(
    data: DataLike,
    *,
    max_tiles: int = 30,
    max_false_positives: FalsePositiveBudget = "auto",
    min_rows: int | None = None,
    min_items: int | None = None,
    effort: float = 1,
    seed: int = 0,
    threads: int | None = None,
    progress: ProgressCallback[Metrics] | None = None,
) -> Tradeoff:
    """Summarize the data with 1 tile, 2 tiles and so on, in one run, and find the knee.

    Args:
        data: `Transactions`, or anything that `as_transactions` accepts.
        max_tiles: The highest limit, unless the data has fewer rows or items. A knee is detected
            only if it is at least 2 below this.
        max_false_positives: "auto" minimizes the errors. `math.inf` covers all ones with the
            fewest false positives, as in Figure 6 of the HYPER paper. A fraction of the ones
            maximizes the coverage within that budget.
        min_rows: The minimum number of rows in a tile. By default 2, or 1 with an infinite budget.
        min_items: The same for items.
        effort: The work budget. It takes a few times as long as `summarize` at the same effort.
        seed: The same data, options and seed give the same result.
        threads: By default, one for each core. The result does not depend on it.
        progress: Called periodically as `progress(fraction, metrics)`, with the completed fraction
            and the metrics of the best summary so far for the limit that is being searched.

    Example:
        >>> curve = tradeoff([list("abc")] * 3 + [list("xy")] * 3, max_tiles=4)
        >>> curve.errors.tolist(), curve.knee
        ([6, 0, 0, 0], 2)
    """
    max_tiles = validate_integer("max_tiles", max_tiles)
    limits = Limits.from_options(max_tiles, None, max_false_positives, min_rows, min_items)
    effort, seed = validate_effort(effort), validate_integer("seed", seed, minimum=0)
    with limit_threads(threads) as threads:
        data = as_transactions(data)
        # One tile per row, or one per item, is already an exact cover.
        limits = replace(limits, max_tiles=max(1, min(max_tiles, *data.shape)))
        solutions = sweep(data, limits, effort, seed, threads, progress)
        curve = TradeoffCurve.from_solutions(data, limits.max_false_positives, solutions)
    options = {"method": "tradeoff", "effort": effort, "seed": seed} | limits.to_options()
    return Tradeoff(curve, options, threads)

"""`Summary`: what can be done with tiles. Its base classes give their figures and outputs."""

from collections.abc import Mapping
from typing import Any

from tilework.api.assignment import Assignment
from tilework.api.summary_output import SummaryOutput
from tilework.api.summary_review import SummaryReview
from tilework.core.arrays import Array
from tilework.core.errors import InputError, Parameter, logger
from tilework.core.parallel import limit_threads
from tilework.core.text import format_label_list
from tilework.core.transactions import Labels
from tilework.core.types import DataLike, FalsePositiveBudget, ProgressCallback, TableLike
from tilework.core.validation import validate_integer

_EXAMPLE_LABEL_COUNT = 3  # For each data set, in the notice that no item matches.


class Summary(SummaryOutput, SummaryReview):
    """A sequence of overlapping tiles, with the data that they summarize.

    Attributes:
        data: The summarized `Transactions`.
        row_matrix: SciPy CSR, bool, rows × tiles.
        item_matrix: SciPy CSR, bool, tiles × items.
        cost: The tiles' rows plus their items.
        covered: The ones inside at least one tile.
        false_positives: The cells inside at least one tile that are not ones.
    """

    @classmethod
    def from_tables(
        cls,
        data: DataLike,
        tile_item: TableLike,
        row_tile: "TableLike | None" = None,
        *,
        max_false_positives: FalsePositiveBudget = 0,
        threads: int | None = None,
    ) -> "Summary":
        """A summary of `data` by tiles that already exist, to score, draw or pass as `previous`.

        Args:
            data: `Transactions`, or anything that `as_transactions` takes.
            tile_item: A mapping from names to items, or a frame or a file with a record for each
                tile and item. An exported workbook gives the rows too, and may have been edited.
            row_tile: A mapping from rows to their tiles, or a table of rows and tiles.
            max_false_positives: Without `row_tile`, rows choose their tiles as in `assign`.
            threads: By default, one for each core. The result does not depend on it.
        """
        from tilework.api.given_tiling import build_given_tiling
        from tilework.io.conversion import as_transactions

        with limit_threads(threads) as threads:
            data = as_transactions(data)
            return cls(build_given_tiling(data, tile_item, row_tile, max_false_positives, threads))

    def rename_tiles(self, names: Mapping[Any, str]) -> "Summary":
        """A copy with new names. Each key of `names` is a tile's index or its current name."""
        if not isinstance(names, Mapping):
            raise InputError(Parameter("names", names), " must map indices or names to new names")
        return Summary(
            self._tiling.with_names(self._tiling.names.rename(names)),
            self._explanations,
            self._previous,
        )

    def with_attributes(self, attributes: TableLike) -> "Summary":
        """A copy that has `explain_tiles(attributes)` in its printout, tables and workbook.

        A tile that still has a default name is named by its condition, if that fits well. The
        attributes themselves are never saved.
        """
        from tilework.analysis.attributes.explanation import name_by_conditions

        explanations = self._require_explanations(attributes)
        return Summary(name_by_conditions(self._tiling, explanations), explanations, self._previous)

    def estimate_stability(
        self,
        n_fits: int = 10,
        *,
        threads: int | None = None,
        progress: ProgressCallback[int] | None = None,
    ) -> Array:
        """For each discovered tile, the fraction of fits on subsamples that find it again.

        Args:
            n_fits: Each runs `discover_tiles` on a random 80% of the rows. It finds a tile again
                if it has one that shares more than half of the items in their union.
            threads: By default, one for each core. The result does not depend on it.
            progress: Called after each fit, with the fraction and the number that are done.
        """
        from tilework.tiling.discovery.stability import estimate_stability

        if self._tiling.model is None:
            raise InputError("estimate_stability needs a summary from discover_tiles")
        n_fits = validate_integer("n_fits", n_fits)
        with limit_threads(threads) as threads:
            return estimate_stability(self._tiling, n_fits, threads, progress)

    def with_stability(
        self,
        n_fits: int = 10,
        *,
        threads: int | None = None,
        progress: ProgressCallback[int] | None = None,
    ) -> "Summary":
        """A copy that prints, reports and saves `estimate_stability`, and has it in `figures`."""
        stability = self.estimate_stability(n_fits, threads=threads, progress=progress)
        return Summary(self._tiling.with_stability(stability), self._explanations, self._previous)

    def assign(
        self,
        new_data: DataLike,
        *,
        max_false_positives: FalsePositiveBudget | None = None,
        threads: int | None = None,
    ) -> Assignment:
        """Cover new rows with these tiles, using few for each, and report what stays uncovered.

        Items are matched by label. A row's tiles do not depend on the other rows, and keep to the
        summary's constraints.

        Args:
            new_data: `Transactions`, or anything that `as_transactions` takes.
            max_false_positives: With 0, a row takes only tiles whose items it all contains. With
                "auto" it minimizes its errors. With `math.inf` it maximizes its coverage, and then
                minimizes its false positives. The default is 0, except that in a discovered
                summary a row takes the tiles that the fitted model makes more likely than not.
            threads: By default, one for each core. The result does not depend on it.
        """
        from tilework.api.counting import encode_itemsets
        from tilework.io.conversion import as_transactions_like
        from tilework.tiling.new_rows import assign_rows

        n_items = self.data.shape[1]
        with limit_threads(threads) as threads:
            data = as_transactions_like(new_data, self.data)
            encoded_rows, unknown_items = encode_itemsets(self.data, data, "new_data")
            if unknown_items and (encoded_rows.indices == n_items).all():
                _warn_no_matching_item(unknown_items, self.data.item_labels)
            assigned = assign_rows(self._tiling, data, max_false_positives, threads)
            return Assignment(
                self,
                data,
                assigned.row_matrix,
                data.with_matrix(assigned.false_negatives),
                tuple(unknown_items),
                assigned.false_positive_count,
            )


def _warn_no_matching_item(new_labels: Labels, known_labels: Labels) -> None:
    """Show examples by `repr`, which reveals labels that differ only in type."""
    new_examples, known_examples = (
        format_label_list(list(map(repr, labels[:_EXAMPLE_LABEL_COUNT])))
        for labels in (new_labels, known_labels)
    )
    logger.warning(
        f"No item matches: the new rows have labels such as {new_examples}, "
        f"and the summary has {known_examples}."
    )

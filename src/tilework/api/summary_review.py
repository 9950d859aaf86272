"""`SummaryReview`: the part of `Summary` that explains its tiles and ranks its exceptions."""

from typing import TYPE_CHECKING, Literal

from tilework.api.tile_sequence import TileSequence
from tilework.core.errors import InputError, Parameter
from tilework.core.types import TableLike
from tilework.core.validation import validate_choice, validate_range

if TYPE_CHECKING:
    from tilework.analysis.attributes.explanation import TileExplanations
    from tilework.api.review_results import Explanations, Hierarchy, Outliers, Suggestions


class SummaryReview(TileSequence):
    def explain_tiles(self, attributes: "TableLike | None" = None) -> "Explanations":
        """For each tile, the short condition that describes its rows best, if one does.

        Args:
            attributes: A frame, a file or a mapping with a record for each row. Records are matched
                by label, from an index or a column. By default, those of `with_attributes`.
        """
        from tilework.api.review_results import Explanations

        return Explanations._from_tiling(self._tiling, self._require_explanations(attributes))

    def suggest_items(
        self,
        attributes: "TableLike | None" = None,
        new_attributes: "TableLike | None" = None,
        *,
        min_confidence: float | None = None,
    ) -> "Suggestions":
        """Propose tiles and their items for rows that have only attributes.

        A row gets each tile whose condition it meets, as far as the summary's constraints allow.

        Args:
            attributes: Of the summary's rows, as in `explain_tiles`.
            new_attributes: Of the new rows. By default, the records of `attributes` that are not
                rows of the data.
            min_confidence: The least precision of a tile's condition. By default 0.8.
        """
        from tilework.analysis.attributes.suggestion import DEFAULT_MIN_CONFIDENCE
        from tilework.analysis.attributes.table import label_new_rows
        from tilework.api.review_results import Suggestions
        from tilework.io.plain_table import load_plain_table

        min_confidence = DEFAULT_MIN_CONFIDENCE if min_confidence is None else min_confidence
        min_confidence = validate_range("min_confidence", min_confidence, 0, 1)
        explanations = self._require_explanations(attributes)
        new_rows = explanations.other_rows
        if new_attributes is not None:
            table = load_plain_table(new_attributes, "new_attributes")
            new_rows = label_new_rows(table, explanations.attributes)
        return Suggestions._from_tiling(self._tiling, explanations, new_rows, min_confidence)

    def find_outliers(
        self,
        attributes: "TableLike | None" = None,
        *,
        kind: Literal["uncovered", "lacking"] = "uncovered",
    ) -> "Outliers":
        """Rank exceptions by how unexpected they are among the row's peers, each with a reason.

        Args:
            attributes: As in `explain_tiles`. Without any, peers are rows that share a tile.
            kind: "uncovered" ranks the ones outside all tiles. "lacking" ranks the items that a
                row lacks, that its tiles or attributes predict, and that most of its peers have.
        """
        from tilework.api.review_results import Outliers

        is_lacking = validate_choice("kind", kind, ["uncovered", "lacking"]) == "lacking"
        explanations = (
            self._explanations if attributes is None else self._require_explanations(attributes)
        )
        return Outliers._from_tiling(
            self._tiling, explanations, "lacking" if is_lacking else "uncovered"
        )

    def get_hierarchy(self) -> "Hierarchy":
        """The transitive reduction of "contains all items of", and each tile's own items."""
        from tilework.api.review_results import Hierarchy

        return Hierarchy._from_tiling(self._tiling)

    def _require_explanations(self, attributes: "TableLike | None") -> "TileExplanations":
        from tilework.analysis.attributes.explanation import explain_tiles
        from tilework.io.plain_table import load_plain_table

        if attributes is not None:
            return explain_tiles(self._tiling, load_plain_table(attributes, "attributes"))
        if self._explanations is None:
            raise InputError(
                Parameter("attributes"), " is needed: a table with a record for each row"
            )
        return self._explanations

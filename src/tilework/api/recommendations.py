"""The work and the result of `Rules.recommend_items`."""

from dataclasses import dataclass
from typing import Any, ClassVar, Literal, NamedTuple, Self

import numpy as np
from scipy import sparse

from tilework.api.table_result import TableResult
from tilework.core.arrays import Array, Matrix
from tilework.core.errors import InputError, Parameter, logger
from tilework.core.structures.ragged_array import RaggedArray
from tilework.core.text import format_count, format_label_list
from tilework.core.transactions import Transactions
from tilework.core.validation import MAX_RESULTS
from tilework.io.writers.tables import LabelColumn, LabelListColumn, Table
from tilework.mining.counting.item_matching import match_items
from tilework.mining.rules.recommendation import CANDIDATE, add_pair_effects, select_top_candidates

# A rule's confidence is shrunk toward the item's support, as if by this many further rows.
_PRIOR_ROW_COUNT = 20.0
_EXTRA_CANDIDATE_COUNT = 10  # Beyond `n_items`, for the ranking with all of a basket's items.


class RuleCounts(NamedTuple):
    """Rules as plain data."""

    data: Transactions
    antecedents: Matrix
    consequents: Matrix
    confidence: Array
    row_counts: Array
    supports: Array  # For each item.


@dataclass(frozen=True, eq=False, repr=False)
class Recommendations(TableResult[Literal["recommendations"]]):
    """For each basket, records by `rank`, with `item`, `score` and the rule behind it.

    `rule` is its index among the rules. It is -1 for an item that is listed for its popularity,
    whose `antecedent` is empty and whose `confidence` is its support.
    """

    _PRINTED_COLUMNS: ClassVar = {
        "recommendations": ("row_name", "rank", "item", "score", "confidence", "antecedent")
    }

    @classmethod
    def _from_rules(
        cls, rules: RuleCounts, baskets: Transactions, n_items: int, threads: int
    ) -> Self:
        data, count = rules.data, min(n_items, max(rules.data.shape[1], 1))
        if count * len(baskets) > MAX_RESULTS:
            raise InputError(
                Parameter("n_items", n_items),
                f" for {len(baskets):,} baskets exceeds the limit of {MAX_RESULTS:,} results",
            )
        n_rules = len(rules.confidence)
        antecedents = RaggedArray.from_matrix(rules.antecedents).concatenate(RaggedArray.empty(1))
        encoded = _encode_baskets(baskets, data)
        candidates, candidate_count = _list_candidates(rules), count + _EXTRA_CANDIDATE_COUNT
        best = select_top_candidates(
            antecedents, candidates, encoded, data.shape[1], candidate_count, threads
        )
        add_pair_effects(best, encoded, _build_pair_effects(rules, candidates))
        best = np.take_along_axis(best, np.argsort(-best["score"], kind="stable")[:, :count], 1)
        rows, ranks = np.nonzero(best["item"] >= 0)
        best, indices = best[rows, ranks], best["rule"][rows, ranks].astype(np.int64)
        is_popular = indices == n_rules
        table: Table = {
            "row": rows,
            "row_name": LabelColumn(baskets.row_labels, rows),
            "rank": ranks + 1,
            "item": LabelColumn(data.item_labels, best["item"].astype(np.int64)),
            "score": best["score"].copy(),
            "confidence": np.where(
                is_popular, rules.supports[best["item"]], np.append(rules.confidence, 0)[indices]
            ),
            "antecedent": LabelListColumn(
                data.item_labels, antecedents.take(indices).to_matrix(data.shape[1])
            ),
            "rule": np.where(is_popular, -1, indices),
        }
        line = f"{format_count(len(rows), 'item')} for {format_count(len(baskets), 'basket')}"
        return cls(
            [f"{line}, {np.count_nonzero(is_popular):,} of them by popularity."],
            {"recommendations": table},
        )


def _list_candidates(rules: RuleCounts) -> Array:
    """Each item of each consequent, and each item's support as a rule with no antecedent."""
    supports, consequents = rules.supports, RaggedArray.from_matrix(rules.consequents)
    indices, items = consequents.get_list_indices(), np.flatnonzero(supports)
    counts, priors = rules.row_counts[indices], supports[consequents.indices]
    scores = (counts + _PRIOR_ROW_COUNT * priors) / (
        counts / rules.confidence[indices] + _PRIOR_ROW_COUNT
    )
    candidates = np.empty(len(scores) + len(items), CANDIDATE)
    candidates["score"], candidates["item"] = (
        np.r_[scores, supports[items]],
        np.r_[consequents.indices, items],
    )
    candidates["rule"] = np.r_[indices, np.full(len(items), len(rules.confidence))]
    return candidates


def _build_pair_effects(rules: RuleCounts, candidates: Array) -> Any:
    """Items × items: the score of each rule between two items, minus its consequent's support."""
    antecedents, n_items = rules.antecedents, len(rules.supports)
    is_pair = np.append(np.diff(antecedents.indptr) + np.diff(rules.consequents.indptr) == 2, False)
    pairs = candidates[is_pair[candidates["rule"]]]
    cells = antecedents.indices[antecedents.indptr[pairs["rule"]]], pairs["item"]
    effects = pairs["score"] - rules.supports[pairs["item"]]
    return sparse.csr_array((effects, cells), (n_items + 1, n_items)).sorted_indices()


def _encode_baskets(baskets: Transactions, data: Transactions) -> RaggedArray:
    matches, n_items = match_items(baskets, data), data.shape[1]
    by_item = RaggedArray.from_matrix(baskets.matrix).transpose(baskets.shape[1])
    if len(unknown := np.flatnonzero((matches == n_items) & (by_item.get_lengths() > 0))):
        labels = format_label_list(
            [repr(baskets.item_labels[item]) for item in unknown[:20].tolist()]
        )
        logger.warning(
            f"The rules' data lacks {format_count(len(unknown), 'item')} of the baskets: {labels}"
        )
    return by_item.merge_lists(matches, n_items + 1, len(baskets)).transpose(len(baskets))

"""The printout of a tradeoff curve."""

import math

import numpy as np

from tilework.core.printing import Printout, TextTable
from tilework.core.text import format_count, format_percent
from tilework.core.types import FalsePositiveBudget
from tilework.tiling.tradeoff.curve import TradeoffCurve


def describe_tradeoff(curve: TradeoffCurve, max_records: int) -> Printout:
    """The knee in sentences, and a table of evenly spaced limits plus the knee or the bend."""
    lines: Printout = [describe_problem(curve), f"{describe_knee(curve)}."]
    lines += _describe_losses(curve).splitlines()
    if not max_records:
        return lines
    marked_limit, mark_name = get_marked_limit(curve)
    record_count = min(max_records, len(curve))
    limits = set(np.linspace(1, len(curve), record_count).round().astype(int).tolist())
    header = "tiles", "coverage", "cost", "false positives", "errors", ""
    records = [
        (*_format_record(curve, limit - 1), f"<- {mark_name}" if limit == marked_limit else "")
        for limit in sorted(limits | ({marked_limit} if marked_limit else set()))
    ]
    return [*lines, "", TextTable(header, records)]


def get_marked_limit(curve: TradeoffCurve) -> tuple[int | None, str]:
    """The knee, or otherwise the bend, which may be `None`; and which of the two it is."""
    return (curve.knee, "knee") if curve.knee else (curve.bend, "bend")


def describe_problem(curve: TradeoffCurve) -> str:
    return f"{curve.data.describe_size()}. {_describe_objective(curve.max_false_positives)}."


def describe_knee(curve: TradeoffCurve) -> str:
    if curve.knee:
        return f"The knee is at {format_count(curve.knee, 'tile')}"
    return f"No clear knee up to {format_count(len(curve), 'tile')}"


def _describe_objective(budget: FalsePositiveBudget) -> str:
    if isinstance(budget, str):
        return "Fewest errors (missed ones plus false positives)"
    if budget == math.inf:
        return "Full cover with the fewest false positives"
    budget_text = f"false positives up to {100 * budget:g}% of the ones"
    return f"Most coverage with {budget_text if budget else 'no false positives'}"


def _describe_losses(curve: TradeoffCurve) -> str:
    """The loss that remains at the knee, or the reason that there is no knee."""
    loss_name, losses = curve.get_losses()
    if knee := curve.knee:
        if not losses[knee - 1] or knee == len(curve):
            return f"No {loss_name} are left."
        tail_text = f"{len(curve) - knee:,} more tiles bring that only to {losses[-1]:,}"
        return f"It leaves {losses[knee - 1]:,} {loss_name}, and {tail_text}."
    if curve.bend:
        bend_text = format_count(curve.bend, "tile")
        return f"The gains fade gradually; as a rough guide, the curve bends most at {bend_text}."
    if not curve.n_tiles.any():
        return "No tile was found."
    if losses[0] == losses[-1]:
        return "Tiles after the first gain nothing."
    return "The curve is nearly straight, so any knee lies further on."


def _format_record(curve: TradeoffCurve, index: int) -> list[str]:
    counts = curve.cost[index], curve.false_positives[index], curve.errors[index]
    coverage = format_percent(int(curve.covered[index]), curve.data.n_ones)
    return [f"{index + 1:,}", coverage, *(f"{count:,}" for count in counts)]

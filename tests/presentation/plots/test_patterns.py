"""The figures of rules and of itemsets."""

import numpy as np
import pytest
from matplotlib.figure import Figure

import tilework as tw
from tests.examples import generate_baskets
from tests.presentation.figures import draw_plot, get_strings

SETS = tw.mine(generate_baskets(0, 200, 7, 0.5), min_count=10)


def test_the_scatter_plot_has_each_rule_at_its_support_and_confidence():
    rules, ax = tw.rules(SETS), Figure().add_subplot()
    assert rules.plot(ax) is ax
    points = ax.collections[0].get_offsets().tolist()
    assert sorted(points) == sorted([rule.support, rule.confidence] for rule in rules)


def test_the_graph_joins_each_top_rule_to_its_items():
    rules = tw.rules(SETS)
    ax = draw_plot(rules, kind="graph", top=6, by="lift")
    sides = {}
    for side, (axis, edges) in enumerate(
        zip((ax.yaxis, ax.child_axes[0].yaxis), ax.collections, strict=False)
    ):
        items = dict(zip(axis.get_ticklocs(), get_strings(axis.get_ticklabels()), strict=True))
        for path in edges.get_paths():
            sides.setdefault(path.vertices[0, 1], (set(), set()))[side].add(
                int(items[path.vertices[-1, 1]])
            )
    drawn = {tuple(map(frozenset, each)) for each in sides.values()}
    assert drawn == {tuple(map(frozenset, rule[:2])) for rule in rules.top(6, "lift")}
    assert len(draw_plot(rules).figure.axes) == 3  # Both, and the color bar.


def test_the_upset_plot_has_the_top_sets_and_their_counts():
    ax = draw_plot(SETS, top=5)
    items, dots = list(map(int, get_strings(ax.get_yticklabels()))), ax.collections[1].get_offsets()
    sets = [tuple(sorted(items[int(y)] for x, y in dots if x == column)) for column in range(5)]
    counts = ax.child_axes[0].containers[0].datavalues
    assert list(zip(sets, counts, strict=True)) == list(SETS.filter(min_length=2).top(5))


@pytest.mark.parametrize("rows", [[], [["$a"]], [["$a$", r"\b$"]]])
def test_empty_and_minimal_results_are_drawn(rows):
    sets = tw.mine(rows, min_count=1)
    assert get_strings(draw_plot(sets).get_yticklabels()) == np.ravel(rows).tolist()
    assert draw_plot(tw.rules(sets)).get_title("left").startswith(f"{len(tw.rules(sets))} rules")
    with pytest.raises(tw.InputError, match="`top` must be at most"):
        draw_plot(sets, top=1000)

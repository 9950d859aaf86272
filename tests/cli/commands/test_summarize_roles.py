import re
from collections import defaultdict

import openpyxl
import pytest

from tests import shared


def read_grants(name):
    records = [line.split() for line in shared.get_path(name).read_text().splitlines()]
    if name.endswith(".dat"):
        return {(str(user), item) for user, items in enumerate(records) for item in items}
    return set(map(tuple, records))


def format_share(part, whole):
    text = f"{part / whole:.1%}".replace("100.0%", ">99.9%")
    return {0: "0%", whole: "100%"}.get(part, "<0.1%" if text == "0.0%" else text)


@shared.requires_data
@pytest.mark.parametrize(
    ("name", "options", "optimal_tile_count"),
    [
        ("roles/americas_small.dat", "", 178),
        ("real/domino_pairs.txt", "--layout pairs", 20),
        ("real/domino_pairs.txt", "--layout pairs --min-coverage .95 --max-false-positives .05", 0),
    ],
)
def test_printed_metrics_match_a_naive_recount(run_command, name, options, optimal_tile_count):
    common = "--minimize tiles --effort 0.1 --limit 3 -o roles.xlsx"
    out = run_command("summarize", shared.get_path(name), *f"{common} {options}".split()).out
    sheets = {sheet.title: list(sheet.values)[1:] for sheet in openpyxl.load_workbook("roles.xlsx")}
    users, items = defaultdict(set), defaultdict(set)
    for _, user, role, _ in sheets["row_tile"]:
        users[role].add(str(user))
    for role, item, _ in sheets["tile_item"]:
        items[role].add(str(item))
    grants, covered_cells, roles = read_grants(name), set(), range(len(users))
    cells = [{(user, item) for user in users[role] for item in items[role]} for role in roles]
    costs, added = [len(users[role]) + len(items[role]) for role in roles], []
    for role_cells in cells:
        added.append(len(role_cells & grants - covered_cells))
        covered_cells |= role_cells
    false_negatives, false_positives, n_grants = (
        grants - covered_cells,
        covered_cells - grants,
        len(grants),
    )
    for sheet, truth in ("missed", false_negatives), ("extra", false_positives):
        assert sorted((str(user), str(item)) for _, user, item in sheets[sheet]) == sorted(truth)

    n_users, n_items = (len(set(labels)) for labels in zip(*grants, strict=True))
    n_fully_covered, covered = n_users - len(dict(false_negatives)), sum(added)
    patterns = [role for role in roles if min(len(users[role]), len(items[role])) > 1]
    top_added = sum(added[role] for role in patterns[:3])
    expected = [
        f"{len(roles)} tiles for {n_users:,} rows × {n_items:,} items, {n_grants:,} ones",
        f"Rows fully covered: {n_fully_covered:,} of {n_users:,} "
        f"({format_share(n_fully_covered, n_users)}). "
        f"Rows that gain items: {len(dict(false_positives))}.",
        f"Cost {sum(costs):,}: {format_share(covered - sum(costs), covered)} saved",
        f"3 patterns explain {format_share(top_added, n_grants)} of",
    ]
    if optimal_tile_count:
        assert (len(roles), covered_cells) == (optimal_tile_count, grants)
        expected += [
            "Exact",
            f"Lower bound {optimal_tile_count} tiles: the number of tiles is optimal.",
        ]
    else:
        assert covered / n_grants >= 0.95
        assert len(false_positives) / n_grants <= 0.05
        assert int(re.search(r"Lower bound (\d+)", out)[1]) <= len(roles) < 20
        expected.append(
            f"Covers {covered:,} ones ({format_share(covered, n_grants)}), "
            f"with {len(false_positives)} false positives "
            f"({format_share(len(false_positives), n_grants)} of the ones)."
        )
    for kind, remaining in ("more pattern", patterns[3:]), ("leftover", set(roles) - set(patterns)):
        added_count, cost = (sum(metric[role] for role in remaining) for metric in (added, costs))
        percentages = (
            f"{format_share(added_count, n_grants)} of the ones, "
            f"{format_share(cost, sum(costs))} of the cost"
        )
        assert not remaining or re.search(
            f"(?m)^{len(remaining)} {kind}.*: {re.escape(percentages)}$", out
        )
    cumulative, names, items_by_user = (
        0,
        dict(tile[:2] for tile in sheets["tiles"]),
        defaultdict(set),
    )
    for user, item in grants:
        items_by_user[user].add(item)
    for role in patterns[:3]:
        cumulative += added[role]
        density = format_share(len(cells[role] & grants), len(cells[role]))
        size = f"{len(users[role]):,} × {len(items[role]):,}"
        support_count = sum(items[role] <= held for held in items_by_user.values())
        expected.append(
            f"{role} {names[role]} {size} {support_count:,} {density} "
            f"{format_share(added[role], n_grants)} {format_share(cumulative, n_grants)}"
        )
    for text in expected:
        assert text in " ".join(out.split())

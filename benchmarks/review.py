"""Names, attributes, outliers and the next export, on a synthetic organisation and on real roles.

python -m benchmarks.review [quarters] [updates] [speed]
"""

import logging
import sys
import tempfile
from collections import defaultdict
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

import tilework as tw
from benchmarks.common import SHARED, get_data_path, time_call

sys.path.append(str(SHARED / "scripts"))
import organization

SEEDS = range(1, 6)
CONSTRAINTS = {"common_support": 0.9, "protected_items": [organization.PRIVILEGED]}
UPDATED_FILES = "americas_small", "americas_large", "firewall1", "emea"


def read_grants(directory, quarter):
    return tw.read(
        directory / f"{quarter}_grants.csv", row="user", item=["application", "entitlement"]
    )


def load_groups(path):
    """The first column's values, each with the set of its other columns."""
    groups = defaultdict(set)
    for key, *values in pl.read_csv(path).iter_rows():
        groups[key].add(tuple(values))
    return groups


def load_due_grants(directory, quarter, roles):
    people = pl.read_csv(directory / f"{quarter}_people.csv").iter_rows(named=True)
    return {person.pop("user"): organization.get_due_grants(roles, person) for person in people}


def score_first_quarter(directory, summary, roles):
    names = {frozenset(grants): name for name, grants in roles.items()}
    true_names = [names.get(frozenset(tile.items)) for tile in summary]
    conditions = [
        record.condition.replace("all rows", "birthright") for record in summary.explain_tiles()
    ]
    strays = {
        (user, item)
        for user, items in load_groups(directory / "q1_strays.csv").items()
        for item in items
    }

    def score_outliers(outliers):
        return np.mean(
            [(record.row_name, record.item) in strays for record in outliers[: len(strays)]]
        )

    summary.save(directory / "q1.json")
    return {
        "tiles": len(summary),
        "exact roles": sum(map(bool, true_names)),
        "true conditions": sum(map(str.__eq__, conditions, map(str, true_names))),
        "privileged gains": sum(item == organization.PRIVILEGED for _, item in summary.extra()),
        "strays on top": score_outliers(summary.find_outliers()),
        "without attributes": score_outliers(tw.load(directory / "q1.json").find_outliers()),
    }


def score_second_quarter(directory, old, roles):
    new = tw.discover_tiles(read_grants(directory, "q2"), previous=old, **CONSTRAINTS)
    before, after = (load_due_grants(directory, quarter, roles) for quarter in ("q1", "q2"))
    diff, hires = tw.diff_summaries(old, new), after.keys() - before.keys()
    movers = {user for user in before.keys() & after.keys() if before[user] != after[user]}
    people = pl.read_csv(directory / "q2_people.csv").filter(pl.col("user").is_in(hires))
    suggested = {(record.row_name, record.item) for record in old.suggest_items(None, people)}
    due = {(user, grant) for user in hires for grant in after[user]}
    old_roles, new_roles = ({(t.name, frozenset(t.items)) for t in each} for each in (old, new))
    return {
        "kept roles": len(old_roles & new_roles),
        "wrong joined or left": len(set(diff.joined) ^ hires)
        + len(set(diff.left) ^ (before.keys() - after.keys())),
        "movers listed": len(movers & set(diff.moved)) / len(movers),
        "others listed": len(set(diff.moved) - movers),
        "suggestion precision": len(suggested & due) / len(suggested),
        "suggestion recall": len(suggested & due) / len(due),
    }


def score_quarters(directory, seed):
    organization.write_exports(directory, seed)
    roles = load_groups(directory / "true_roles.csv")
    summary = tw.discover_tiles(read_grants(directory, "q1"), **CONSTRAINTS)
    arguments = directory, summary.with_attributes(directory / "q1_people.csv"), roles
    return score_first_quarter(*arguments) | score_second_quarter(*arguments)


def print_quarters(directory):
    scores = [score_quarters(directory, seed) for seed in SEEDS]
    for name in scores[0]:
        print(f"| {name} | {' | '.join(f'{each[name]:.3g}' for each in scores)} |")


def print_updates(_):
    """Remove 1% of the users, and find the fewest roles with and without `previous`."""
    print("| File | Roles with a user | Kept | Tiles | Fresh | Seconds | Fresh |")
    for name in UPDATED_FILES:
        data = tw.read(get_data_path(f"roles/{name}.dat"))
        old = tw.summarize(data, minimize="tiles")
        rows = np.sort(np.random.default_rng(0).permutation(len(data))[max(len(data) // 100, 1) :])
        smaller = tw.Transactions(data.matrix[rows], rows, data.item_labels)
        fresh_seconds, fresh = time_call(tw.summarize, smaller, minimize="tiles")
        seconds, new = time_call(tw.summarize, smaller, minimize="tiles", previous=old)
        used = {(t.name, t.items) for t in old if set(t.rows) & set(rows.tolist())}
        kept = used & {(tile.name, tile.items) for tile in new}
        counts = " | ".join(str(len(each)) for each in (used, kept, new, fresh))
        print(f"| {name} | {counts} | {seconds:.1f} | {fresh_seconds:.1f} |")


def write_ten_attributes(directory):
    """The three true ones, and seven that explain nothing: numbers, codes and a name."""
    people, rng = pl.read_csv(directory / "q1_people.csv"), np.random.default_rng(0)
    draw = partial(rng.integers, size=len(people))
    numbers = {"age": draw(20, 66), "salary": draw(30_000, 150_000), "grade": draw(1, 9)}
    sizes = {"team": 500, "manager": 10_000, "contract": 3, "name": 10**9}
    codes = {name: np.char.add("c", draw(size).astype(str)) for name, size in sizes.items()}
    people.with_columns(**numbers, **codes).write_csv(directory / "people.csv")
    return directory / "people.csv"


def print_speed(directory):
    organization.write_exports(directory, 1, 100_000)
    people, (first, second) = (
        write_ten_attributes(directory),
        (read_grants(directory, q) for q in ("q1", "q2")),
    )
    old = tw.discover_tiles(first, **CONSTRAINTS)
    seconds, new = time_call(tw.discover_tiles, second, previous=old, **CONSTRAINTS)
    print(f"| discover_tiles with previous | {seconds:.1f} |")
    explained = old.with_attributes(people)
    calls = {
        "explain_tiles": partial(old.explain_tiles, people),
        "suggest_items": partial(old.suggest_items, people, people),
        "find_outliers": partial(old.find_outliers, people),
        "find_outliers, lacking": partial(old.find_outliers, people, kind="lacking"),
        "get_hierarchy": old.get_hierarchy,
        "diff_summaries": partial(tw.diff_summaries, old, new),
        "from_tables": partial(
            tw.Summary.from_tables, first, old.to_polars("tile_item"), old.to_polars("row_tile")
        ),
        "save a workbook": partial(explained.save, directory / "roles.xlsx"),
        "from_tables, of the workbook": partial(
            tw.Summary.from_tables, first, directory / "roles.xlsx"
        ),
    }
    for name, call in calls.items():
        print(f"| {name} | {time_call(call)[0]:.1f} |")


if __name__ == "__main__":
    logging.getLogger("tilework").setLevel(logging.ERROR)
    parts = {"quarters": print_quarters, "updates": print_updates, "speed": print_speed}
    with tempfile.TemporaryDirectory() as temporary_directory:
        for part in sys.argv[1:] or parts:
            parts[part](Path(temporary_directory))

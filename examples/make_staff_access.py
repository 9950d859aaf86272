"""Write the company of make_staff_permissions.py as noisy exports, for two quarters.

Some due grants are absent, and many users keep a stray one. In the second quarter a few users are
replaced, a few change jobs and keep their old grants, and support gets a new tool.
The user names are generated.
"""

import csv
import random
from pathlib import Path

from make_staff_permissions import DEPARTMENTS, make_staff

ABSENT_FRACTION = 0.06
STRAY_COUNT_WEIGHTS = 5, 3, 1, 1  # Of 0, 1, 2 and 3 stray grants.
REPLACED_COUNT, MOVED_COUNT = 12, 6
NEW_TOOL = {"helpdesk:chat", "helpdesk:macros", "helpdesk:reports"}


def describe_employee(due):
    department = next(name for name, (_, own) in DEPARTMENTS.items() if set(own.split()) <= due)
    level = "manager" if {"leave:approve", "reviews:write"} <= due else "staff"
    return department, level, "yes" if {"pager", "prod:logs"} <= due else "no"


def make_quarters(seed=7):
    """For each quarter, each user's attributes and permissions."""
    rng, staff = random.Random(seed), make_staff()
    every_permission = sorted(set().union(*staff))

    def make_user(due):
        (stray_count,) = rng.choices(range(len(STRAY_COUNT_WEIGHTS)), STRAY_COUNT_WEIGHTS)
        held = {permission for permission in due if rng.random() > ABSENT_FRACTION}
        return describe_employee(set(due)), held.union(rng.sample(every_permission, stray_count))

    first = {f"user{index + 1:03}": make_user(due) for index, due in enumerate(staff)}
    second, changed = dict(first), rng.sample(sorted(first), REPLACED_COUNT + MOVED_COUNT)
    for number, user in enumerate(changed[:REPLACED_COUNT], len(staff) + 1):
        del second[user]
        second[f"user{number:03}"] = make_user(rng.choice(staff))
    for user in changed[REPLACED_COUNT:]:
        attributes, held = make_user(rng.choice(staff))
        second[user] = attributes, held | first[user][1]
    for user, (attributes, held) in second.items():
        second[user] = attributes, held | NEW_TOOL if attributes[0] == "support" else held
    return first, second


def make_tables():
    """Each file's name and records."""
    for suffix, users in zip(["", "_next"], make_quarters(), strict=True):
        grants = [(user, item) for user, (_, held) in users.items() for item in sorted(held)]
        people = [(user, *attributes) for user, (attributes, _) in users.items()]
        yield f"staff_access{suffix}.csv", [("user", "permission"), *grants]
        yield f"staff_people{suffix}.csv", [("user", "department", "level", "on_call"), *people]


if __name__ == "__main__":
    for name, records in make_tables():
        with Path(__file__).with_name(name).open("w", newline="") as file:
            csv.writer(file, lineterminator="\n").writerows(records)

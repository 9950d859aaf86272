"""From permission exports to named roles, their exceptions, what changed, and a workbook.

python examples/roles.py --workbook roles.xlsx
python examples/roles.py q1.csv q2.csv --user login --permission right --people p1.csv p2.csv
"""

import argparse
from itertools import zip_longest
from pathlib import Path

import tilework as tw

DIRECTORY = Path(__file__).parent
BUNDLED_EXPORTS = DIRECTORY / "staff_access.csv", DIRECTORY / "staff_access_next.csv"
BUNDLED_PEOPLE = DIRECTORY / "staff_people.csv", DIRECTORY / "staff_people_next.csv"


def review_export(grants, people, previous):
    """The roles of one export. `people` and the `previous` roles may be None."""
    roles = tw.discover_tiles(grants, common_support=0.9, previous=previous)
    roles = roles.with_attributes(people) if people else roles
    print(roles, roles.find_outliers().describe(5), sep="\n\n", end="\n\n")
    if previous is not None:
        print(tw.diff_summaries(previous, roles).describe(5), end="\n\n")
    return roles


def parse_column(text):
    return int(text) if text.isdecimal() else text


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("files", nargs="*", help="oldest first: a record for each grant")
    for name in "user", "permission":
        parser.add_argument(
            f"--{name}", type=parse_column, default=name, help="its column, or 0, 1..."
        )
    parser.add_argument("--people", nargs="+", default=[], help="for each file: users' attributes")
    parser.add_argument("--output", help="a .csv or .xlsx file for the grants that fit no role")
    parser.add_argument("--workbook", help="an .xlsx file for the last export's whole review")
    options = parser.parse_args(arguments)
    if len(options.people) > len(options.files):
        parser.error("--people takes at most one file for each export")
    files, people = (
        (options.files, options.people) if options.files else (BUNDLED_EXPORTS, BUNDLED_PEOPLE)
    )
    roles = None
    try:
        for file, attributes in zip_longest(files, people):
            grants = tw.read(file, row=options.user, item=options.permission)
            roles = review_export(grants, attributes, roles)
        if options.output:
            roles.find_outliers().save(options.output)
        if options.workbook:
            roles.save(options.workbook)
    except tw.InputError as error:
        parser.error(str(error))
    return roles


if __name__ == "__main__":
    main()

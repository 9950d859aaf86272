"""From a list of papers to groups of authors who work on the same topics.

python examples/authors_by_keywords.py
python examples/authors_by_keywords.py papers.csv --authors Authors --keywords Keywords

As in section 7.4 of the HYPER paper (Xiang, Jin, Fuhry and Dragan, 2011), a row is an author, the
items are the common keywords of all their papers, and false positives may reach 10% of the ones.
Each of those suggests a topic to an author. The tiles come from `summarize` instead of HYPER+.
"""

import argparse
import random
import textwrap

import tilework as tw

MAX_SHOWN = 12
TOPICS = [
    ["clustering", "graphs", "layout", "networks", "trees"],
    ["flow", "rendering", "simulation", "topology", "volumes"],
    ["colour", "evaluation", "interaction", "perception", "user studies"],
    ["documents", "search", "sentiment", "text", "word clouds"],
    ["cartograms", "cities", "maps", "mobility", "trajectories"],
]


def generate_papers():
    """Each topic has 20 authors and 30 papers. A paper has three authors and three keywords."""
    rng = random.Random(0)
    papers = []
    for number, topic in enumerate(TOPICS):
        team = [f"author {20 * number + member}" for member in range(20)]
        for _ in range(30):
            authors, keywords = rng.sample(team, 3), rng.sample(topic, 3)
            papers.append({"Authors": ";".join(authors), "Keywords": ",".join(keywords)})
    return papers


def print_groups(groups):
    print(groups.describe().split("\n\n")[0])
    for number, group in enumerate(groups):
        print(f"\nGroup {number}: {len(group.rows)} authors, {group.density:.0%} of cells are ones")
        for title, labels in ("Keywords", group.items), ("Authors", group.rows):
            more = f" and {len(labels) - MAX_SHOWN} more" if len(labels) > MAX_SHOWN else ""
            line = f"{title}: {', '.join(labels[:MAX_SHOWN])}{more}"
            print(textwrap.fill(line, 100, initial_indent="  ", subsequent_indent="    "))
    print(f"\nKeywords that an author's group has and the author lacks\n\n{groups.extra()}")


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("file", nargs="?", help="a record for each paper")
    parser.add_argument("--authors", default="Authors", help="their column")
    parser.add_argument("--keywords", default="Keywords", help="their column")
    parser.add_argument("--author-separator", default=";")
    parser.add_argument("--keyword-separator", default=",")
    parser.add_argument("--min-authors", type=int, default=10, help="drops rarer keywords")
    parser.add_argument("--groups", type=int, default=5, help="the most to find")
    options = parser.parse_args(arguments)
    separators = options.author_separator, options.keyword_separator
    read_options = {
        "row": options.authors,
        "item": options.keywords,
        "split": dict(zip([options.authors, options.keywords], separators, strict=True)),
        "ignore_case": True,
        "min_item_count": options.min_authors,
    }
    try:
        if options.file:
            data = tw.read(options.file, **read_options)
        else:
            data = tw.as_transactions(generate_papers(), **read_options)
        min_sizes = {"min_rows": 8, "min_items": 4}  # The paper finds these the most informative.
        groups = tw.summarize(data, max_tiles=options.groups, max_false_positives=0.1, **min_sizes)
    except tw.InputError as error:
        parser.error(str(error))
    print_groups(groups)
    return groups


if __name__ == "__main__":
    main()

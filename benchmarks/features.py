"""The seconds of every feature, through the library and through the command, once warm.

python -m benchmarks features [INPUTS]    such as tiny,typical; by default all

Searches run at a tenth of the default effort, so that what surrounds them shows.
"""

import subprocess
import sys
import tempfile
from contextlib import chdir
from pathlib import Path
from types import SimpleNamespace

import polars as pl
from scipy import sparse

import tilework as tw
from benchmarks.common import get_data_path, time_call

EFFORT = 0.1
# Each line of code may use the names that those above it set. The command does the whole job.
FEATURES = [
    ("Start", "", "--help"),
    ("Read and describe", "data = tw.read(file, **reading); str(tw.describe(data))", "describe @"),
    ("From SciPy", "tw.as_transactions(data.matrix)", ""),
    ("Shuffle", "data.shuffled(seed=1)", ""),
    ("Mine and print", "str(sets := tw.mine(data, min_count=min_count))", "mine @ --min-count #"),
    ("Top 100", "tw.mine(data, 'closed', top=100)", "mine @ --kind closed --top 100"),
    ("Itemsets to tuples", "list(sets)", ""),
    ("Itemsets to pandas", "sets.to_pandas()", ""),
    ("Itemsets to CSV", "sets.save('sets.csv')", "mine @ --min-count # -o sets.csv"),
    ("Count itemsets", "tw.count(data, sets)", "count @ sets.csv"),
    ("Rows with an item", "tw.rows_with(data, [item])", "rows @ !"),
    (
        "Rules and print",
        "str(rules := tw.rules(sets, min_confidence=0.5))",
        "rules @ --min-count # --min-confidence 0.5",
    ),
    ("Rules to Parquet", "rules.save('rules.parquet')", ""),
    ("Exact summary", "str(exact := tw.summarize(data, effort=effort))", "summarize @ %"),
    (
        "10% false",
        "tw.summarize(data, max_false_positives=0.1, effort=effort)",
        "summarize @ % --max-false-positives 0.1",
    ),
    (
        "10 tiles",
        "tw.summarize(data, max_tiles=10, effort=effort)",
        "summarize @ % --max-tiles 10",
    ),
    (
        "Fewest tiles",
        "tw.summarize(data, minimize='tiles', effort=effort)",
        "summarize @ % --minimize tiles",
    ),
    ("Tradeoff", "str(tw.tradeoff(data, effort=effort))", "tradeoff @ %"),
    ("HYPER", "hyper = tw.hyper(data, candidates=sets)", ""),
    ("HYPER+", "tw.hyper_plus(hyper, max_false_positives=0.1)", ""),
    ("Save", "exact.save('exact.json')", ""),
    ("Load and print", "str(tw.load('exact.json'))", "show exact.json"),
    ("Verify", "", "verify exact.json $"),
    ("Expand", "", "expand exact.json -o back.csv --overwrite"),
    ("Every tile", "list(exact)", ""),
    ("Summary to pandas", "exact.to_pandas('row_tile')", ""),
    ("Summary to CSV", "exact.save('tiles.csv')", "show exact.json -o tiles.csv"),
    ("Assign", "exact.assign(data)", ""),
    ("Plot", "exact.plot().figure.savefig('plot.png')", "show exact.json --plot plot.png"),
    ("Report", "exact.to_html('report.html')", "show exact.json --report report.html"),
    ("Discover", "str(tiles := tw.discover_tiles(data, effort=effort))", "discover @ % -o d.json"),
    (
        "Constraints",
        "tw.summarize(data, max_tiles_per_row=3, effort=effort)",
        "summarize @ % --max-tiles-per-row 3",
    ),
    ("Unknown cells", "tw.discover_tiles(masked, effort=effort)", ""),
    (
        "Previous",
        "tw.discover_tiles(data, previous=tiles, effort=effort)",
        "discover @ % --previous d.json",
    ),
    ("Explain", "tiles.explain_tiles('people.csv')", "show d.json --attributes people.csv"),
    ("Suggest", "tiles.suggest_items('people.csv', 'people.csv')", ""),
    (
        "Outliers",
        "tiles.find_outliers(), tiles.get_hierarchy()",
        "show d.json --outliers --hierarchy",
    ),
    ("Diff", "tw.diff_summaries(tiles, exact)", "diff d.json exact.json"),
    ("Pairs", "tw.score_pairs(data, top=100)", "pairs @ --top 100"),
    (
        "Significant rules",
        "tw.rules(pairs, significance_level=0.05)",
        "rules @ --min-count # --max-length 2 --significance-level 0.05",
    ),
    (
        "Compare",
        "tw.compare_groups(data, 'people.csv', by='site')",
        "compare @ --attributes people.csv --by site",
    ),
    (
        "Recommend",
        "tw.rules(pairs).recommend_items(data)",
        "recommend @ $ --min-count # --max-length 2",
    ),
    (
        "Rule plot",
        "tw.rules(pairs).plot().figure.savefig('plot.png')",
        "rules @ --min-count # --max-length 2 --plot plot.png",
    ),
    (
        "Rule report",
        "tw.rules(pairs).to_html('report.html')",
        "rules @ --min-count # --max-length 2 --report report.html",
    ),
]


def write_large_file(directory):
    data = tw.datasets.skewed_baskets(250_000, 20_000, items_per_row=8, skew=0.9, seed=5)
    pairs = pl.DataFrame(dict(zip(("order", "product"), data.matrix.nonzero(), strict=True)))
    named = pairs.select(pl.format("order {}", "order"), product=pl.format("sku {}", "product"))
    named.write_csv(directory / "orders.csv")
    return directory / "orders.csv"


def list_inputs(directory):
    """For each, the file, how to read it, and the count to mine at."""
    return {
        "tiny": lambda: (Path(__file__).parents[1] / "examples/staff_permissions.csv", {}, 100),
        "typical": lambda: (get_data_path("real/groceries.csv"), {}, 10),
        "mutations": lambda: (
            get_data_path("real/tcga_laml.maf.gz"),
            {"row": "Tumor_Sample_Barcode", "item": "Hugo_Symbol"},
            2,
        ),
        "large": lambda: (write_large_file(directory), {"row": "order", "item": "product"}, 20),
    }


def build_namespace(file, reading, min_count):
    data = tw.read(file, **reading)
    sites = [f"site {row % 7}" for row in range(len(data))]
    pl.DataFrame({"id": list(data.row_labels), "site": sites}).write_csv("people.csv")
    unknown = sparse.random_array(
        data.shape, density=0.1 * data.n_ones / len(data) / data.shape[1], rng=0
    )
    return SimpleNamespace(
        tw=tw,
        file=file,
        reading=reading,
        min_count=min_count,
        item=data.item_labels[0],
        effort=EFFORT,
        masked=data.with_unknown(unknown),
        pairs=tw.mine(data, min_count=min_count, max_length=2),
    )


def run_command(command, namespace):
    flags = [f"--{option}={value}" for option, value in namespace.reading.items()]
    placeholders = {
        "@": [namespace.file, *flags],
        "$": [namespace.file],
        "#": [str(namespace.min_count)],
        "!": [namespace.item],
        "%": [f"--effort={EFFORT}"],
    }
    arguments = [part for word in command.split() for part in placeholders.get(word, [word])]
    program = [sys.executable, "-m", "tilework", *arguments]
    subprocess.run(program, check=True, capture_output=True)


def run_library(namespace):
    return [time_call(exec, code, vars(namespace))[0] if code else None for _, code, _ in FEATURES]


def measure_features(input_names, inputs):
    columns = []
    run_library(build_namespace(*inputs["typical"]()))  # Import and compile first.
    for name in input_names:
        namespace = build_namespace(*inputs[name]())
        columns.append(run_library(namespace))
        columns.append(
            [time_call(run_command, c, namespace)[0] if c else None for *_, c in FEATURES]
        )
    print(f"| Feature | {' | '.join(f'{name} | command' for name in input_names)} |")
    for (feature, *_), *times in zip(FEATURES, *columns, strict=True):
        cells = ["" if time is None else f"{time:.{3 if time < 0.1 else 2}f}" for time in times]
        print(f"| {feature} | {' | '.join(cells)} |")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name, chdir(name):
        inputs = list_inputs(Path(name))
        measure_features(sys.argv[1].split(",") if sys.argv[1:] else list(inputs), inputs)

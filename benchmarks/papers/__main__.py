"""Rerun the papers' experiments on each .dat file of a directory, and plot them."""

import argparse
import sys
from pathlib import Path

import polars as pl

import tilework as tw
from benchmarks.common import time_call
from benchmarks.papers import coverage, mining, plots, support, tiles
from benchmarks.papers.measure import ExperimentSize

EXPERIMENTS = {"support": support, "tiles": tiles, "coverage": coverage, "mining": mining}


def make_positive_parser(number_type):
    def parse(text):
        if not (value := number_type(text)) > 0:
            raise ValueError(text)
        return value

    parse.__name__ = f"positive {number_type.__name__}"  # For argparse's message.
    return parse


def make_parser():
    parser = argparse.ArgumentParser("python -m benchmarks.papers", description=__doc__)
    add = parser.add_argument
    add("directory", type=Path, help="FIMI files; with --redraw, the CSV files of an earlier run")
    add("out", type=Path, nargs="?", default="build/papers", help="default: %(default)s")
    add("--redraw", action="store_true", help="only plot the directory's CSV files, in place")
    add("--only", nargs="+", choices=EXPERIMENTS, default=list(EXPERIMENTS), help="experiments")
    add(
        "--max-itemsets",
        type=make_positive_parser(int),
        default=ExperimentSize.max_itemsets,
        help="at any support",
    )
    add(
        "--max-merged",
        type=make_positive_parser(int),
        default=ExperimentSize.max_merged,
        help="tiles for HYPER+",
    )
    add(
        "--points",
        type=make_positive_parser(int),
        default=ExperimentSize.points,
        help="supports on a curve",
    )
    add(
        "--effort",
        type=make_positive_parser(float),
        default=ExperimentSize.effort,
        help="of summarize",
    )
    return parser


def read_datasets(directory):
    files = sorted(directory.glob("*.dat"))
    if not files:
        raise tw.InputError(f"{directory} has no .dat files; name a directory of FIMI files")
    return {file.stem: tw.read(file, layout="baskets", header=False) for file in files}


def run_experiment(name, datasets, size, output_directory):
    """Write the experiment's CSV file, anew after each data set so that Ctrl-C loses little."""
    run, records = EXPERIMENTS[name].run, []
    if name == "support":  # Load the kernels before timing. Mining does so in choosing counts.
        sample = tw.datasets.skewed_baskets(200, 30, seed=0)
        list(
            run(sample, ExperimentSize(max_itemsets=1000, points=2, effort=min(size.effort, 0.05)))
        )
    for title, data in datasets.items():
        seconds, new_records = time_call(list, run(data, size))
        print(f"{name}: {title}, {seconds:.0f} s", file=sys.stderr)
        if not any("min_count" in record for record in new_records):
            print(
                f"No support suits {title}; raise --max-itemsets or --max-merged.", file=sys.stderr
            )
        records += [{"data": title, **record} for record in new_records]
        if records:
            pl.DataFrame(records, infer_schema_length=None).write_csv(
                output_directory / f"{name}.csv"
            )


def main(arguments=None):
    parser = make_parser()
    options = parser.parse_args(arguments)
    output_directory = options.directory if options.redraw else options.out
    if not options.redraw:
        try:
            datasets = read_datasets(options.directory)
            output_directory.mkdir(parents=True, exist_ok=True)
        except (tw.InputError, OSError) as error:
            parser.error(str(error))
        size = ExperimentSize(
            options.max_itemsets, options.max_merged, options.points, options.effort
        )
        for name in options.only:
            run_experiment(name, datasets, size, output_directory)
    tables = [path for name in options.only if (path := output_directory / f"{name}.csv").exists()]
    if not tables:
        parser.error(f"{output_directory} has no measurements to plot")
    for path in tables:
        plots.plot_experiment(path)


if __name__ == "__main__":
    main()

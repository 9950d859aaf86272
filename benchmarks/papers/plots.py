"""One picture for each experiment's CSV file, with a column of panels for each data set."""

from collections.abc import Callable
from typing import NamedTuple

import polars as pl
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter
from polars import col

_COLORS = "#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00"
_KIND_FORMATS = {"all": "o-", "closed": "x--", "maximal": "^:"}
_BUDGET_COLORS = dict(zip((0.0, 0.1, 0.2, 0.4), _COLORS, strict=False))
_MINERS = "Tilework", "Tilework, lists to tuples", "PyFIM fpgrowth", "PyFIM eclat"
_MAX_COLUMNS = 4


class Axis(NamedTuple):
    label: str
    value: pl.Expr
    log: bool = False


class Chart(NamedTuple):
    x: Axis
    ys: list[Axis]
    # From a curve's first record and its data set's table: a label, a format and a color.
    style: Callable[[dict, pl.DataFrame], tuple[str, str, str]]


def _get_support_style(record, _):
    budget = f"{record['budget']:.0%} false" if record["budget"] else "exact"
    color = _BUDGET_COLORS[record["budget"]]
    if record["method"] == "summarize":
        return f"summarize, {budget}", "-.", color
    return f"{record['method']}, {record['kind']}, {budget}", _KIND_FORMATS[record["kind"]], color


def _get_tiles_style(record, table):
    if record["method"] == "summarize":
        return "summarize", "s-", "black"
    lower = record["min_count"] == table["min_count"].min()
    label = f"HYPER+, {record['kind']}, {'lower' if lower else 'higher'} support"
    return label, _KIND_FORMATS[record["kind"]], _COLORS[lower]


def _get_coverage_style(record, _):
    if record["method"] == "HYPER":
        closed = record["kind"] == "closed"
        return f"HYPER, {record['kind']}", _KIND_FORMATS[record["kind"]], _COLORS[closed]
    if record["method"] == "summarize":
        return "summarize", "s-", "black"
    return record["method"], ".-", _COLORS[2]


def _get_mining_style(record, _):
    return record["method"], "o-", _COLORS[_MINERS.index(record["method"])]


_SUPPORT = Axis("Support, %", 100 * col("support"), log=True)
_SECONDS = Axis("CPU seconds", col("seconds"), log=True)
CHARTS = {
    "support": Chart(
        _SUPPORT,
        [Axis("Cost", col("cost"), log=True), Axis("Tiles", col("tiles"), log=True), _SECONDS],
        _get_support_style,
    ),
    "tiles": Chart(
        Axis("Most tiles, k", col("k"), log=True),
        [
            Axis("Cost", col("cost"), log=True),
            Axis("False positives, % of ones", 100 * col("false_positives") / col("ones")),
        ],
        _get_tiles_style,
    ),
    "coverage": Chart(
        Axis("Tiles, k", col("k")),
        [
            Axis("Covered, % of ones", 100 * col("covered") / col("ones")),
            Axis("Covered per cost", col("covered") / col("cost")),
        ],
        _get_coverage_style,
    ),
    "mining": Chart(_SUPPORT, [_SECONDS], _get_mining_style),
}


def plot_experiment(path):
    """Plot an experiment's CSV file, as a PNG file beside it."""
    chart = CHARTS[path.stem]
    table = pl.read_csv(path, infer_schema_length=None, schema_overrides={"data": pl.String})
    tables = table.partition_by("data")
    n_columns = min(len(tables), _MAX_COLUMNS)
    n_rows = len(chart.ys) * -(-len(tables) // n_columns)
    figure = Figure((max(3 * n_columns, 8), 2.3 * n_rows + 0.8), layout="constrained")
    legend = {}
    for index, table in enumerate(tables):
        band, column = divmod(index, n_columns)
        for row, y in enumerate(chart.ys):
            position = (band * len(chart.ys) + row) * n_columns + column + 1
            axes = figure.add_subplot(n_rows, n_columns, position)
            legend |= _draw_curves(axes, table, chart, y)
            axes.set_title("" if row else table["data"][0])
            axes.set_xlabel(chart.x.label if y is chart.ys[-1] else "")
            axes.set_ylabel("" if column else y.label)
    figure.legend(legend.values(), legend, loc="outside lower center", ncols=4, fontsize=8)
    figure.savefig(path.with_suffix(".png"), dpi=80)


def _draw_curves(axes, table, chart, y):
    """Returns the curves by their labels."""
    curves = {}
    for record in table.iter_rows(named=True):
        curves.setdefault(chart.style(record, table), []).append(record)
    artists = {}
    for (label, line_format, color), records in curves.items():
        records = pl.DataFrame(records, table.schema)
        ys, style = records.select(y.value).to_series(), {"color": color, "linewidth": 1.2}
        if chart.x is _SUPPORT and records[0, "method"] == "summarize":  # It has no support.
            artists[label] = axes.axhline(ys[0], linestyle=line_format, **style)
        else:
            xs = records.select(chart.x.value).to_series()
            (artists[label],) = axes.plot(xs, ys, line_format, markersize=4, **style)
    axes.set(xscale="log" if chart.x.log else "linear", yscale="log" if y.log else "linear")
    _label_ticks(axes.xaxis)
    _label_ticks(axes.yaxis)
    axes.tick_params(labelsize=8)
    axes.grid(alpha=0.25)
    return artists


def _label_ticks(axis):
    """Plain numbers, and on a log scale enough of them however short the range."""
    if axis.get_scale() == "log":
        low, high = axis.get_view_interval()
        steps = (1,) if high > 300 * low else (1, 2, 5) if high > 6 * low else range(1, 10)
        axis.set_major_locator(LogLocator(subs=steps))
        axis.set_minor_formatter(NullFormatter())
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.8g}"))

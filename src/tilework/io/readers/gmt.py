"""GMT gene sets: on each line a name, a description and the genes, separated by tabs."""

import re
from dataclasses import replace

from tilework.core.errors import InputError
from tilework.io.assembly import ParsedInput
from tilework.io.disk import Content
from tilework.io.inference.comments import strip_comments
from tilework.io.inference.separator import SAMPLE_BYTE_COUNT
from tilework.io.layouts import parse_baskets
from tilework.io.options import ReadOptions
from tilework.io.readers.splitting import split_quoted_text, split_unquoted_text

# The descriptions that GSEA, MSigDB and Enrichr write: "na", a URL, or none.
_GENE_SET = re.compile(rb"[^\t]+\t(na|https?://[^\t]+|)\t[^\t]", re.IGNORECASE)
_WEIGHTED_GENE = re.compile(r".+,-?\d+\.\d+")  # Enrichr writes MYC,1.0.


def matches_content(content: Content, options: ReadOptions) -> bool:
    lines = content[:SAMPLE_BYTE_COUNT].strip().splitlines()[:50]
    has_gene_sets = bool(lines) and all(map(_GENE_SET.match, lines[:-1] or lines))
    is_ragged = len({line.rstrip().count(b"\t") for line in lines}) > 1
    is_table_requested = options.get_layout_option_names() & {"item", "header", "separator"}
    return (
        has_gene_sets
        and is_ragged
        and options.layout in (None, "baskets")
        and not is_table_requested
    )


def parse_content(content: bytes, source: str, options: ReadOptions) -> ParsedInput:
    if options.row != (0,):
        options.require_layout("baskets", "a GMT file")
    text = strip_comments(content, source, options).content
    # The format has no quotes, but a spreadsheet adds them around a cell with a comma.
    if re.search(rb'(^|\t)"[^\t\n]*"(\t|\r?$)', text, re.MULTILINE):
        records = split_quoted_text(text, 0, "\t", source)
    else:
        records = split_unquoted_text(text, 0, "\t")
    if records.record_count and records.lengths.max() < 3:
        raise InputError(
            f"{source} is not a GMT file: each line needs a name, a description and genes, "
            "separated by tabs"
        )
    genes = records.drop_leading_columns(2)
    if all(map(_WEIGHTED_GENE.fullmatch, genes.cells.get_distinct_values())):
        genes = replace(genes, cells=genes.cells.map_labels(lambda gene: gene.rpartition(",")[0]))
    return parse_baskets(genes, options, is_text=True, name_columns=[records.get_column(0)])

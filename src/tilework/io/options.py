"""The options of `read` and `as_transactions`, validated."""

import math
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, Literal, Self, TypeAlias, get_args

from tilework.core.errors import InputError, Message, Parameter, Suggestion
from tilework.core.validation import validate_choice, validate_integer, validate_range
from tilework.io.labels import fold_name, normalize_object_label, normalize_text_label
from tilework.io.values import get_comparison_key

Layout: TypeAlias = Literal["baskets", "pairs", "matrix", "categories"]
LAYOUTS: tuple[Layout, ...] = get_args(Layout)
_MATRIX_OPTIONS = "present", "min_value"
_LAYOUT_INDEPENDENT_OPTIONS = {"exclude", "min_item_count", "max_row_length", "keep_empty_rows"}

ColumnKeys: TypeAlias = tuple[Hashable, ...]
Split: TypeAlias = str | tuple[tuple[Hashable, str], ...] | Literal[False]
# A bin count for all numeric columns, or for some a count or the edges. False cuts none.
Bins: TypeAlias = int | tuple[tuple[Hashable, int | tuple[float, ...]], ...] | None


@dataclass(frozen=True)
class ReadOptions:
    """The arguments of `read`, as immutable values that a saved summary can store.

    Attributes:
        unknown: "" stands for empty cells, however the caller spelled them.
        infer_row_names: False stands for the argument `row=False`.
        partition_values: Constant columns that a file's path gives it, as (name, value).
    """

    layout: Layout | None = None
    row: ColumnKeys = ()
    item: ColumnKeys = ()
    split: Split = ()
    missing: tuple[Hashable, ...] = ()
    unknown: tuple[Hashable, ...] = ()
    present: tuple[Hashable, ...] = ()
    min_value: float | None = None
    bins: Bins = None
    ignore_case: bool = False
    item_name: Hashable | None = None
    where: tuple[str, ...] = ()
    keep_empty_rows: bool = False
    exclude: tuple[Hashable, ...] = ()
    min_item_count: int | None = None
    max_row_length: int | None = None
    header: bool | None = None
    separator: str | None = None
    comment: str | Literal[False] | None = None
    encoding: str | None = None
    sheet: str | int | None = None
    infer_row_names: bool = True
    partition_values: tuple[tuple[str, str | None], ...] = ()

    @classmethod
    def from_arguments(cls, **arguments: Any) -> Self:
        """Validate a caller's keyword arguments. `None` stands for the default."""
        values = {name: value for name, value in arguments.items() if value is not None}
        if values.get("row") is False:
            values |= {"row": (), "infer_row_names": False}
        for name in values.keys() & {"row", "item", "missing", "present", "where", "exclude"}:
            values[name] = to_tuple(name, values[name])
        if "unknown" in values:
            labels = map(normalize_object_label, to_tuple("unknown", values["unknown"]))
            values["unknown"] = tuple("" if label is None else label for label in labels)
        for name in values.keys() & {"min_item_count", "max_row_length"}:
            values[name] = validate_integer(name, values[name])
        for name in values.keys() & {"header", "ignore_case", "keep_empty_rows"}:
            if values[name] not in (True, False):
                raise InputError(
                    Parameter(name, values[name]), f" must be True or False, not {values[name]!r}"
                )
        if "min_value" in values:
            values["min_value"] = validate_range(
                "min_value", values["min_value"], -math.inf, math.inf
            )
        if "bins" in values:
            values["bins"] = _validate_bins(values["bins"])
        if "split" in values:
            values["split"] = _validate_split(values["split"])
        if not all(isinstance(condition, str) for condition in values.get("where", ())):
            where = arguments["where"]
            raise InputError(
                Parameter("where", where), f" must be text, such as 'Quantity > 0', not {where!r}"
            )
        comment = values.get("comment", False)
        if comment is not False and not (isinstance(comment, str) and comment.strip()):
            raise InputError(
                Parameter("comment", comment),
                f" must be a prefix such as '#', not {comment!r}; ",
                Suggestion("comment", False),
                " skips no line",
            )
        values["layout"] = _resolve_layout(values, arguments)
        options = cls(**values)
        options._validate_unknown()
        return options

    def _validate_unknown(self) -> None:
        if self.layout in ("baskets", "pairs"):
            self.reject_unknown(self.layout)
        for name, values in ("present", self.present), ("missing", self.missing):
            for value in values:
                if self.is_unknown(normalize_object_label(value)):
                    raise InputError(
                        self.get_parameter("unknown"),
                        " and ",
                        self.get_parameter(name),
                        f" both name {value!r}; list it in only one",
                    )

    def to_arguments(self) -> dict[str, Any]:
        """The keyword arguments that differ from their defaults."""
        pairs = ((field, getattr(self, field.name)) for field in fields(self))
        arguments = {field.name: value for field, value in pairs if value != field.default}
        arguments.pop("partition_values", None)
        if not arguments.pop("infer_row_names", True):
            arguments["row"] = False
        if len(self.item) == 1 and not isinstance(self.item[0], tuple):
            arguments["item"] = self.item[0]
        return arguments

    def get_parameter(self, name: str) -> Parameter:
        """The option with its value, for a message. A single value is not wrapped in a tuple."""
        value = self.to_arguments().get(name)
        if isinstance(value, tuple) and name == "split":
            return Parameter(name, dict(value))
        return Parameter(name, value[0] if isinstance(value, tuple) and len(value) == 1 else value)

    def get_layout_option_names(self) -> set[str]:
        """The given options that say how to interpret the input, as opposed to filtering it."""
        return self.to_arguments().keys() - _LAYOUT_INDEPENDENT_OPTIONS

    def reject_options(self, names: Iterable[str], input_kind: str) -> None:
        """Raise if one of these options is given, since it would be ignored."""
        arguments = self.to_arguments()
        for name in names:
            is_disabled = name != "header" and arguments.get(name) is False
            if name in arguments and not is_disabled:
                raise InputError(
                    self.get_parameter(name), f" does not apply to {input_kind}; leave it out"
                )

    def reject_unknown(self, input_kind: str) -> None:
        """Raise if `unknown` is given, for an input that lists only its ones."""
        if self.unknown:
            raise InputError(
                self.get_parameter("unknown"),
                f" does not apply to {input_kind}, only to the cells of a matrix or of categories; "
                "to skip a value, list it in ",
                Parameter("missing"),
            )

    def require_layout(self, layout: Layout, input_kind: str) -> None:
        """Validate the options for an input that has one possible layout and no columns."""
        self.reject_options(["row", "item", "where"], input_kind)
        if layout != "matrix":
            self.reject_options([*_MATRIX_OPTIONS, "unknown"], input_kind)
        if self.layout not in (None, layout):
            raise InputError(
                "the ",
                self.get_parameter("layout"),
                f" of {input_kind} is always {layout}; leave it out",
            )

    def get_header_names(self) -> list[str]:
        """The columns that the options name and that the header must therefore contain."""
        split_keys = dict(self.split) if isinstance(self.split, tuple) else ()
        partition_keys = {fold_name(name) for name, _ in self.partition_values}
        keys = *self.row, *self.item, self.item_name, *split_keys
        return [
            key for key in keys if isinstance(key, str) and fold_name(key) not in partition_keys
        ]

    def get_list_separators(self) -> set[str]:
        if isinstance(self.split, tuple):
            return {separator for _, separator in self.split}
        return {self.split} if self.split else set()

    def get_basket_split(self) -> str | Literal[False] | None:
        """`split` for baskets, which have no columns to key it by."""
        if not isinstance(self.split, tuple):
            return self.split
        if self.split:
            raise InputError(
                "baskets have no columns, so ",
                self.get_parameter("split"),
                " must be just the separator",
            )
        return None

    def get_missing_labels(self, is_text: bool) -> set[Any]:
        normalize = normalize_text_label if is_text else normalize_object_label
        return set(map(normalize, self.missing)) - {None}

    @cached_property
    def _unknown_keys(self) -> set[Any]:
        return set(map(get_comparison_key, self.unknown))

    def is_unknown(self, label: Any) -> bool:
        """Whether `unknown` names this label. That of an empty cell is `None` or ""."""
        return bool(self.unknown) and get_comparison_key(label) in self._unknown_keys

    def suggest_missing_or_unknown(self) -> Message:
        """The remedies for a mark such as NA, as the end of an error message."""
        return Message(
            "list it in ",
            self.get_parameter("missing"),
            " to skip it, or in ",
            self.get_parameter("unknown"),
            " if it means not observed",
        )


def to_tuple(name: str, value: Any) -> tuple[Hashable, ...]:
    """The values of an option that takes none, one, or a list."""
    if value is None:
        return ()
    is_list = isinstance(value, Iterable) and not isinstance(value, str)
    values = tuple(value) if is_list else (value,)
    if not all(isinstance(element, Hashable) for element in values):
        raise InputError(
            Parameter(name, value), f" must be one value or a list of values, not {value!r}"
        )
    return values


def _resolve_layout(values: Mapping[str, Any], arguments: Mapping[str, Any]) -> str | None:
    """The layout that is given, or that `item`, `bins`, `present` or `min_value` implies.

    `values` are the validated `arguments`.
    """

    def get_parameter(name: str) -> Parameter:
        return Parameter(name, arguments.get(name))

    layout = validate_choice("layout", values["layout"], LAYOUTS) if "layout" in values else None
    if values.get("item"):
        if layout not in (None, "pairs"):
            raise InputError(
                get_parameter("item"),
                f" names the column of items in pairs, so drop it for {layout}",
            )
        layout = "pairs"
    if "item_name" in values and layout != "pairs":
        raise InputError(
            get_parameter("item_name"),
            " names the items of pairs, so it needs ",
            Parameter("row"),
            " and ",
            Parameter("item"),
        )
    if values.get("bins") and layout not in (None, "categories"):
        raise InputError(get_parameter("bins"), f" applies to categories, not to {layout}")
    layout = "categories" if values.get("bins") else layout
    matrix_options = [name for name in _MATRIX_OPTIONS if values.get(name, ()) != ()]
    if len(matrix_options) > 1:
        raise InputError(
            get_parameter("present"),
            " and ",
            get_parameter("min_value"),
            " both say which cells are ones; give only one",
        )
    if matrix_options and layout not in (None, "matrix"):
        raise InputError(
            get_parameter(matrix_options[0]),
            f" applies to the cells of a matrix, not to {layout}; to filter records, use ",
            Parameter("where"),
        )
    return "matrix" if matrix_options else layout


def _validate_bins(bins: Any) -> Bins:
    if bins is False:
        return bins
    if not isinstance(bins, Mapping | tuple):
        return validate_integer("bins", bins, minimum=2)

    def validate_request(request: Any) -> int | tuple[float, ...]:
        if isinstance(request, str) or not isinstance(request, Iterable):
            return request if request is False else validate_integer("bins", request, minimum=2)
        edges = tuple(validate_range("bins", edge, -math.inf, math.inf) for edge in request)
        if not edges or list(edges) != sorted(set(edges)):
            raise InputError(Parameter("bins", bins), f" needs ascending edges, not {request!r}")
        return edges

    pairs = bins.items() if isinstance(bins, Mapping) else bins
    if not all(isinstance(pair, tuple) and len(pair) == 2 for pair in pairs):
        raise InputError(
            Parameter("bins", bins), f" must be a count, or a dict by column, not {bins!r}"
        )
    return tuple((key, validate_request(request)) for key, request in pairs)


def _validate_split(split: Any) -> Split:
    if split is False or (isinstance(split, str) and split):
        return split
    pairs = tuple(split.items()) if isinstance(split, Mapping) else split
    if isinstance(pairs, tuple) and all(
        isinstance(pair, tuple) and len(pair) == 2 and isinstance(pair[1], str) and pair[1]
        for pair in pairs
    ):
        return pairs
    raise InputError(
        Parameter("split", split),
        f" must be a separator, a dict from columns to separators, or False; not {split!r}",
    )

"""The constraints that `summarize` and `discover_tiles` share, resolved to item indices."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from tilework.core.arrays import Array, compute_offsets
from tilework.core.errors import InputError, Message, Parameter
from tilework.core.structures.ragged_array import RaggedArray
from tilework.core.text import format_count, format_label_list
from tilework.core.transactions import Transactions
from tilework.core.validation import UNLIMITED, validate_limit, validate_range
from tilework.mining.constraints import Items, as_labels, is_tuple_label, resolve_columns

POLICY_OPTIONS = (
    "max_tiles_per_row",
    "max_items",
    "protected_items",
    "conflicts",
    "common_support",
    "fixed_tiles",
)
Itemset = tuple[int, ...]  # Ascending item indices.


@dataclass(frozen=True, eq=False)
class Policy:
    """A maximum that is not set is UNLIMITED."""

    max_tiles_per_row: int = UNLIMITED
    max_items: int = UNLIMITED
    protected_items: Itemset = ()
    conflicts: tuple[Itemset, ...] = ()
    common_support: float | None = None
    common_items: Itemset = ()
    fixed_tiles: tuple[Itemset, ...] = ()
    # In the search around given tiles: the items that no tile may take, and each row's given tiles.
    excluded_items: Itemset = ()
    used_slots: Array | None = field(default=None, repr=False)

    @classmethod
    def from_options(
        cls,
        data: Transactions,
        max_tiles_per_row: int | None = None,
        max_items: int | None = None,
        protected_items: Items = None,
        conflicts: Iterable[Items] | None = None,
        common_support: float | None = None,
        fixed_tiles: Iterable[Items] | None = None,
    ) -> Self:
        """Validate each option, and then that they can hold together."""
        if common_support is not None:
            common_support = validate_range("common_support", common_support, 0, 1)
            if not common_support:
                raise InputError(Parameter("common_support", 0), " must be above 0, such as 0.9")
        policy = cls(
            validate_limit("max_tiles_per_row", max_tiles_per_row),
            validate_limit("max_items", max_items),
            tuple(sorted(resolve_columns("protected_items", protected_items, data))),
            _resolve_itemsets("conflicts", conflicts, data, min_length=2),
            common_support,
            () if common_support is None else _find_common_items(data, common_support),
            _resolve_itemsets("fixed_tiles", fixed_tiles, data, min_length=1),
        )
        _validate_given_tiles(policy, data)
        return policy

    @classmethod
    def from_saved(cls, data: Transactions, options: Mapping[str, Any]) -> Self:
        """The inverse of `to_options`."""
        return cls.from_options(data, **{k: options[k] for k in POLICY_OPTIONS if k in options})

    def to_options(self, data: Transactions) -> dict[str, Any]:
        """The options that are set, with labels, as a summary records them."""

        def get_labels(items: Itemset) -> tuple[Hashable, ...]:
            return tuple(data.item_labels[item] for item in items)

        options = {name: getattr(self, name) for name in POLICY_OPTIONS} | {
            "protected_items": get_labels(self.protected_items),
            "conflicts": tuple(map(get_labels, self.conflicts)),
            "fixed_tiles": tuple(map(get_labels, self.fixed_tiles)),
        }
        return {name: value for name, value in options.items() if value and value != UNLIMITED}

    def map_items(self, new_indices: Array) -> Self:
        """The same policy for renumbered items. Its order depends only on the new numbers."""

        def map_itemset(items: Itemset) -> Itemset:
            return tuple(sorted(set(new_indices[list(items)].tolist())))

        return replace(
            self,
            protected_items=map_itemset(self.protected_items),
            conflicts=tuple(sorted(map(map_itemset, self.conflicts))),
            excluded_items=map_itemset(self.excluded_items),
            common_items=map_itemset(self.common_items),
            fixed_tiles=tuple(sorted(map(map_itemset, self.fixed_tiles))),
        )

    @property
    def given_tiles(self) -> tuple[Itemset, ...]:
        """The itemsets that are not searched for: the common items, and the fixed tiles."""
        return tuple(filter(None, dict.fromkeys([self.common_items, *self.fixed_tiles])))

    @property
    def conflicting_items(self) -> list[int]:
        return sorted({item for conflict in self.conflicts for item in conflict})

    @property
    def ungainable_items(self) -> list[int]:
        """Those that `summarize` gives to no row that lacks them. So no row gains a conflict."""
        return sorted({*self.protected_items, *self.conflicting_items, *self.excluded_items})

    @property
    def has_row_limit(self) -> bool:
        return self.max_tiles_per_row < UNLIMITED

    @property
    def limits_itemsets(self) -> bool:
        return self.max_items < UNLIMITED or bool(self.conflicts)

    @property
    def limits_moves(self) -> bool:
        return self.has_row_limit or self.limits_itemsets or bool(self.ungainable_items)

    def get_capacities(self, n_rows: int) -> Array:
        """For each row, the number of tiles that it may take."""
        capacities = np.full(n_rows, self.max_tiles_per_row, np.int64)
        return capacities if self.used_slots is None else capacities - self.used_slots

    def validate_given_count(self, max_tiles: int) -> None:
        if len(self.given_tiles) > max_tiles:
            text = format_count(len(self.given_tiles), "tile")
            raise self.build_given_error(text, "max_tiles", max_tiles)

    def build_given_error(self, amount: str, name: str, limit: int) -> InputError:
        """The error for given tiles whose `amount` breaks the option `name`."""
        sources = self.list_parameters("common_support", "fixed_tiles")
        return InputError(
            Parameter(name, limit), f" of {limit:,} cannot hold with {amount} from ", sources
        )

    def list_parameters(self, *names: str) -> Message:
        """Those of these options that are set."""
        parameters = [Parameter(n) for n in names if getattr(self, n) not in (None, (), UNLIMITED)]
        return Message(*[part for parameter in parameters for part in (" and ", parameter)][1:])


NO_POLICY = Policy()


def pack_itemsets(itemsets: Iterable[Itemset]) -> RaggedArray:
    itemsets = list(itemsets)
    indices = np.array([item for items in itemsets for item in items], np.uint32)
    return RaggedArray(compute_offsets(np.array(list(map(len, itemsets)), np.int64)), indices)


def as_list_of_sets(name: str, itemsets: Any, data: Transactions) -> list[Any]:
    """One set may be given without the outer list. `name` is the parameter that has them."""
    if _is_scalar(itemsets):
        raise InputError(Parameter(name, itemsets), f" must list sets of items, not {itemsets!r}")
    members = list(itemsets)
    is_single = members and all(
        len(as_labels(each, data)) == 1 and (is_tuple_label(each, data) or _is_scalar(each))
        for each in members
    )
    return [members] if is_single else members


def _is_scalar(value: object) -> bool:
    return isinstance(value, str | bytes) or not isinstance(value, Iterable)


def _resolve_itemsets(
    name: str, itemsets: Any, data: Transactions, min_length: int
) -> tuple[Itemset, ...]:
    if itemsets is None:
        return ()
    itemsets = as_list_of_sets(name, itemsets, data)
    resolved = [tuple(sorted(resolve_columns(name, items, data))) for items in itemsets]
    for items in resolved:
        if len(items) < min_length:
            raise InputError(
                Parameter(name, itemsets),
                f" has the set {_format_itemset(items, data)}, but each needs at least "
                f"{format_count(min_length, 'item')}",
            )
    return tuple(dict.fromkeys(resolved))


def _find_common_items(data: Transactions, support: float) -> Itemset:
    """An item that is unknown in most rows is not known to be common."""
    is_known = 2 * np.bincount(data.unknown_matrix.indices, minlength=data.shape[1]) <= len(data)
    return tuple(np.flatnonzero(is_known & (data.compute_supports() >= support)).tolist())


def _validate_given_tiles(policy: Policy, data: Transactions) -> None:
    for items in policy.given_tiles:
        name = "common_support" if items == policy.common_items else "fixed_tiles"
        subject = Message(Parameter(name), f" makes the tile {_format_itemset(items, data)}, ")
        if len(items) > policy.max_items:
            raise InputError(
                subject,
                f"whose {len(items):,} items are more than ",
                Parameter("max_items"),
                f" of {policy.max_items:,}",
            )
        for conflict in filter(set(items).issuperset, policy.conflicts):
            raise InputError(
                subject,
                f"which has all of {_format_itemset(conflict, data)} in ",
                Parameter("conflicts"),
            )
        common = tuple(sorted(set(items) & set(policy.common_items)))
        if common and len(items) > 1 and items != policy.common_items:
            raise InputError(
                subject,
                f"but {_format_itemset(common, data)} may be only in the tile of ",
                Parameter("common_support"),
            )


def _format_itemset(items: Itemset, data: Transactions) -> str:
    return f"{{{format_label_list([data.item_labels[item] for item in items])}}}"

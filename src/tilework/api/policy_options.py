"""The options that `summarize` and `discover_tiles` share, in the forms that users give."""

import os
from collections.abc import Hashable, Iterable, Mapping
from typing import Any, NamedTuple, TypeAlias

from tilework.api.tile_sequence import TileSequence, get_tiling
from tilework.api.tile_tables import TileDefinition, list_tile_definitions, parse_definitions
from tilework.core.errors import InputError, Message, Parameter, logger
from tilework.core.transactions import Transactions
from tilework.core.types import FilePath
from tilework.io.disk import as_path
from tilework.io.plain_table import load_plain_table
from tilework.io.readers.frames import build_frame_table
from tilework.mining.constraints import Items, as_labels, resolve_columns
from tilework.tiling.model.measured_tiling import MeasuredTiling
from tilework.tiling.model.policy import POLICY_OPTIONS, Itemset, Policy, as_list_of_sets
from tilework.tiling.model.tile_names import TileNames, validate_name
from tilework.tiling.update.alignment import validate_related
from tilework.tiling.update.naming import inherit_names

FixedTiles: TypeAlias = Iterable[Items] | Mapping[Hashable, Items] | TileSequence | FilePath


class SharedOptions(NamedTuple):
    policy: Policy
    fixed_names: dict[Itemset, str]
    previous: MeasuredTiling | None

    def apply_names(self, tiling: MeasuredTiling) -> MeasuredTiling:
        return inherit_names(tiling, self.fixed_names, self.previous)


def resolve_shared_options(
    data: Transactions,
    max_tiles_per_row: int | None,
    max_items: int | None,
    protected_items: Items,
    conflicts: Iterable[Items] | None,
    common_support: float | None,
    fixed_tiles: FixedTiles | None,
    previous: TileSequence | FilePath | None,
) -> SharedOptions:
    if isinstance(protected_items, os.PathLike):
        groups = list_definitions(protected_items, data, "protected_items")
        protected_items = [item for group in groups for item in group.items]
    if isinstance(conflicts, os.PathLike):
        conflicts = [group.items for group in list_definitions(conflicts, data, "conflicts")]
    fixed = [] if fixed_tiles is None else list_definitions(fixed_tiles, data, "fixed_tiles")
    itemsets = [list(tile.items) for tile in fixed]
    policy = Policy.from_options(
        data, max_tiles_per_row, max_items, protected_items, conflicts, common_support, itemsets
    )
    names = [name for _, name, _ in fixed if name]
    TileNames.from_given(names, names)  # Rejects duplicates before the search.
    fixed_names = {
        tuple(sorted(resolve_columns("fixed_tiles", list(items), data))): name
        for items, name, _ in fixed
        if name
    }
    return SharedOptions(policy, fixed_names, _resolve_previous(previous, data, policy))


def list_definitions(tiles: Any, data: Transactions, name: str) -> list[TileDefinition]:
    """From a file, a summary, a mapping, a table or a list. `name` is the parameter that has it."""
    if isinstance(tiles, str | os.PathLike):
        from tilework.api.policy_files import read_definitions

        return read_definitions(tiles, data)
    if isinstance(tiles, TileSequence):
        return list_tile_definitions(get_tiling(tiles))
    if isinstance(tiles, Mapping):
        return [
            TileDefinition(as_labels(items, data), validate_name(key))
            for key, items in tiles.items()
        ]
    if build_frame_table(tiles) is not None and getattr(tiles, "ndim", 2) == 2:
        return list(parse_definitions(load_plain_table(tiles, name), data).values())
    if isinstance(tiles, list) and all(isinstance(each, TileDefinition) for each in tiles):
        return tiles
    return [TileDefinition(as_labels(each, data)) for each in as_list_of_sets(name, tiles, data)]


def _resolve_previous(
    previous: object, data: Transactions, policy: Policy
) -> MeasuredTiling | None:
    parameter = Parameter("previous", previous)
    if previous is None:
        return None
    if isinstance(previous, TileSequence):
        tiling = get_tiling(previous)
    elif isinstance(previous, str | os.PathLike):
        from tilework.tiling.serialization.json_file import load_json

        tiling = load_json(as_path(previous))
    else:
        raise InputError(
            parameter, f" must be a Summary or a file, not a {type(previous).__name__}"
        )
    validate_related(tiling.data, data, parameter)
    dropped = tiling.options.keys() - policy.to_options(data).keys()
    for name in filter(dropped.__contains__, POLICY_OPTIONS):
        logger.warning(
            Message("The previous summary had ", Parameter(name), ", which is not given now.")
        )
    return tiling

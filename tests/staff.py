"""The bundled company: its exports for two quarters, and the roles that are discovered in them."""

import functools
from pathlib import Path

import tilework as tw

DIRECTORY = Path(__file__).parents[1] / "examples"
PEOPLE, NEXT_PEOPLE = DIRECTORY / "staff_people.csv", DIRECTORY / "staff_people_next.csv"
GRANTS, NEXT_GRANTS = DIRECTORY / "staff_access.csv", DIRECTORY / "staff_access_next.csv"


@functools.cache
def read_grants(path=GRANTS):
    return tw.read(path, row="user", item="permission")


@functools.cache
def discover_roles():
    return tw.discover_tiles(read_grants(), common_support=0.9)


def get_roles(summary):
    """Each tile's items, by its name."""
    return {tile.name: set(tile.items) for tile in summary}


def build_summary(tile_rows, n_rows):
    """Rows u0, u1 and so on. Tile k has these rows and the items ak and bk."""
    baskets = {f"u{row}": ["other"] for row in range(n_rows)}
    for tile, rows in enumerate(tile_rows):
        for row in rows:
            baskets[f"u{row}"] += [f"a{tile}", f"b{tile}"]
    tiles = [[f"a{tile}", f"b{tile}"] for tile in range(len(tile_rows))]
    return tw.Summary.from_tables(baskets, tiles)

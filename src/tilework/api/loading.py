"""`load`: open a saved summary."""

from tilework.api.summary import Summary
from tilework.core.types import FilePath
from tilework.io.disk import as_path
from tilework.tiling.serialization.json_file import load_json


def load(path: FilePath) -> Summary:
    """Open a summary that was saved as .json, with the data that it was made from."""
    return Summary(load_json(as_path(path)))

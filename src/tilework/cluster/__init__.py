"""Mining and summarizing on a Dask cluster, for data that does not fit on one machine.

`connect` opens a client, and `read_folder` reads a directory of pairs as a Dask DataFrame. `mine`,
`summarize` and `discover_tiles` partition such a frame by row (`partitioned_data`) and run the
local kernels on the workers. The last two return a `PartitionedSummary`, whose rows stay there.
"""

from tilework.core.extras import require_package

with require_package("tilework[dask]", "A cluster"):
    import dask.dataframe  # noqa: F401
    import distributed  # noqa: F401

from tilework.cluster.connection import connect
from tilework.cluster.directory_reader import read_folder
from tilework.cluster.discovery import discover_tiles
from tilework.cluster.mining import mine
from tilework.cluster.partitioned_summary import PartitionedSummary
from tilework.cluster.summarizing import summarize

__all__ = ["PartitionedSummary", "connect", "discover_tiles", "mine", "read_folder", "summarize"]

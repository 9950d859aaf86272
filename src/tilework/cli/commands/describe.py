"""`tilework describe`."""

import tilework as tw
from tilework.cli.options.common import DataFile
from tilework.cli.options.reading import ReadingOptions


def run_describe(file: DataFile, *, reading: ReadingOptions) -> None:
    """Show how the file is read, what it contains, and a support to start mining from."""
    print(tw.describe(reading.read_data(file)))

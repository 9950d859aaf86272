"""Write a figure to a file."""

from collections.abc import Callable
from contextvars import ContextVar
from io import BytesIO
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING

from tilework.io.disk import replace_atomically, validate_output_path

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Dates are omitted, so that the same figure gives the same bytes.
_METADATA: dict[str, dict[str, None]] = {
    ".png": {},
    ".svg": {"Date": None},
    ".pdf": {"CreationDate": None},
}
REPORT_SUFFIXES = ".html", ".htm"
PLOT_SUFFIXES = tuple(_METADATA)
_DEFAULT_DPI = 150
RC_PARAMS_LOCK = Lock()  # Matplotlib's rcParams are shared by all threads.
IS_SAVING = ContextVar("IS_SAVING", default=False)


def save_plot(draw_plot: "Callable[[], Axes]", path: Path, dpi: float | None = None) -> None:
    """Write PNG, SVG or PDF, by the suffix. `dpi` is the resolution of rasterized content."""
    validate_output_path(path, PLOT_SUFFIXES)
    suffix, token = path.suffix.lower(), IS_SAVING.set(True)
    try:
        figure = draw_plot().figure.figure
    finally:
        IS_SAVING.reset(token)
    content = BytesIO()  # After a failed write, the PDF backend raises an unrelated error.
    figure.savefig(content, format=suffix[1:], dpi=dpi or _DEFAULT_DPI, metadata=_METADATA[suffix])
    with replace_atomically(path) as file:
        file.write(content.getbuffer())

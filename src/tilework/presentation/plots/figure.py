"""Create figures, and axes in the margin of other axes. Sizes are in points."""

from typing import Any, Literal, TypeAlias

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox

from tilework.core.errors import InputError, Parameter
from tilework.presentation.plots.saving import IS_SAVING, RC_PARAMS_LOCK

Side: TypeAlias = Literal["top", "right"]
POINTS_PER_INCH = 72
# Matplotlib would draw text as outlines, and give an SVG file random ids.
_SAVE_SETTINGS: Any = {"svg.fonttype": "none", "pdf.fonttype": 42, "svg.hashsalt": "tilework"}


class TextFigure(Figure):
    """Its SVG and PDF files keep text as text."""

    def savefig(self, *args: Any, **kwargs: Any) -> None:
        with RC_PARAMS_LOCK, matplotlib.rc_context(_SAVE_SETTINGS):
            super().savefig(*args, **kwargs)


def create_figure(width: float, height: float) -> Figure:
    """It belongs to pyplot unless it is only for a file, since pyplot probes for a display."""
    size = width / POINTS_PER_INCH, height / POINTS_PER_INCH
    if IS_SAVING.get():
        return TextFigure(figsize=size, layout="constrained")
    from matplotlib import pyplot

    return pyplot.figure(figsize=size, layout="constrained", FigureClass=TextFigure)


def validate_axes(ax: Axes | None) -> None:
    if ax is not None and not isinstance(ax, Axes):
        raise InputError(
            Parameter("ax", ax), f" must be one Matplotlib Axes or None, not a {type(ax).__name__}"
        )


def get_size(artist: Axes | Figure) -> tuple[float, float]:
    width, height = artist.bbox.size
    scale = POINTS_PER_INCH / artist.figure.dpi
    return scale * width, scale * height


def update_layout(ax: Axes) -> tuple[float, float]:
    """Run the layout engine on the text added so far. Return the resulting size of the axes."""
    figure = ax.figure.figure
    if engine := figure.get_layout_engine():
        engine.execute(figure)
    return get_size(ax)


def add_margin_axes(ax: Axes, side: Side, offset: float, size: float) -> Axes:
    """Axes of a fixed `size` along one side of `ax`, with its coordinates in that direction."""

    def locate_axes(*_: Any) -> Bbox:
        box, scale = ax.bbox, ax.figure.dpi / POINTS_PER_INCH
        if side == "top":
            bounds = box.x0, box.y1 + scale * offset, box.width, scale * size
        else:
            bounds = box.x1 + scale * offset, box.y0, scale * size, box.height
        return Bbox.from_bounds(*bounds).transformed(ax.figure.transSubfigure.inverted())

    margin = ax.inset_axes((0, 0, 1, 1))
    margin.set_axes_locator(locate_axes)
    margin.set(
        xticks=[],
        yticks=[],
        **{"xlim": ax.get_xlim()} if side == "top" else {"ylim": ax.get_ylim()},
    )
    margin.spines[:].set_visible(False)
    margin.tick_params(length=2, width=0.5, pad=2, labelsize=7.5)
    margin.grid(visible=False)
    return margin


def set_heading(ax: Axes, title: str, offset: float = 8) -> None:
    ax.set_title(
        title, loc="left", fontsize=12, fontweight="bold", pad=offset, y=1, parse_math=False
    )

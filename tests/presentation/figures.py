"""Draw a result without pyplot, and read the figure back."""

from contextvars import copy_context

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg

from tilework.presentation.plots.saving import IS_SAVING


def draw_plot(result, **options):
    context = copy_context()
    context.run(IS_SAVING.set, True)
    ax = context.run(result.plot, **options)
    FigureCanvasAgg(ax.figure).draw()
    return ax


def get_pixel(ax, x, y):
    pixel_x, pixel_y = ax.transData.transform((x, y))
    return np.asarray(ax.figure.canvas.buffer_rgba())[-1 - int(pixel_y), int(pixel_x), :3] / 255


def get_strings(texts):
    return [text.get_text() for text in texts]

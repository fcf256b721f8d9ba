"""The look that the figures share, applied without touching the user's matplotlib settings."""

import io
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from threading import RLock
from typing import Any, Literal

import matplotlib
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from unbraid.report.labels import wrapped_labels
from unbraid.report.palette import INK, MUTED, RULE

# Inches: one and two columns of a journal's page.
COLUMN, PAGE = 3.5, 7.2

_DOTS_PER_INCH = 300
_STYLE: dict[Any, Any] = {
    # Reading or restoring the backend would import pyplot.
    **{key: value for key, value in matplotlib.rcParamsDefault.items() if key != "backend"},
    "font.family": ["sans-serif", "DejaVu Sans"],
    "font.sans-serif": ["Arial", "Liberation Sans", "DejaVu Sans"],
    "font.size": 8,
    "text.color": INK,
    "text.hinting": "no_hinting",  # So a label is as wide at every resolution.
    "text.parse_math": False,  # A name such as $x$ is not a formula.
    "pdf.fonttype": 42,  # Journals ask for text that can be edited.
    "axes.titlesize": 8,
    "axes.titlelocation": "left",
    "axes.titley": 1.0,
    "axes.labelcolor": INK,
    "axes.edgecolor": MUTED,
    "axes.linewidth": 0.6,
    "axes.axisbelow": True,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    "grid.color": RULE,
    "grid.linewidth": 0.6,
    "lines.linewidth": 1.2,
    "legend.frameon": False,
    "legend.fontsize": 7.5,
    "legend.handlelength": 1.6,
    "legend.handletextpad": 0.5,
    **{
        f"{axis}tick.{setting}": value
        for axis in "xy"
        for setting, value in {
            "color": MUTED,
            "labelcolor": INK,
            "labelsize": 7.5,
            "major.size": 2.5,
            "major.width": 0.6,
        }.items()
    },
}
# matplotlib's settings belong to the whole process.
_ONE_AT_A_TIME = RLock()


@contextmanager
def house_style() -> Iterator[None]:
    """Apply our settings to what is built or drawn inside."""
    with _ONE_AT_A_TIME, matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        # The page and the tables still give a name in full where the font lacks its script.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield


class StyledFigure(Figure):
    """A figure that keeps its look whenever it is saved, and shows itself in a notebook."""

    def savefig(self, fname: Any, **options: Any) -> None:
        with house_style():
            super().savefig(fname, **options)

    def _repr_png_(self) -> bytes:
        image = io.BytesIO()
        self.savefig(image, format="png", dpi=130)
        return image.getvalue()


def new_figure(
    width: float, height: float, layout: Literal["constrained", "compressed"] | None = "constrained"
) -> Figure:
    """Return an empty figure of this many inches, which pyplot does not know of."""
    figure = StyledFigure((width, height), layout=layout)
    FigureCanvasAgg(figure)
    return figure


def single_panel(xlabel: str, ylabel: str) -> tuple[Figure, Axes]:
    """Return a figure one column wide, with its axes."""
    figure = new_figure(COLUMN, 3.0)
    return figure, figure.add_subplot(xlabel=xlabel, ylabel=ylabel)


def small_multiples(titles: list[str], xlabel: str, ylabel: str) -> tuple[Figure, list[Axes]]:
    """Return a figure with a panel for each title, at most three in a row."""
    if len(titles) == 1:
        figure, axes = single_panel(xlabel, ylabel)
        axes.set_title(wrapped_labels(titles, 44)[0])
        return figure, [axes]
    columns = 2 if len(titles) in (2, 4) else 3
    rows = -(-len(titles) // columns)
    labels = wrapped_labels(titles, 90 // columns, 3)
    figure = new_figure(PAGE, rows * (2.6 if columns == 2 else 2.1))
    panels = [
        figure.add_subplot(
            *(rows, columns, index + 1),
            title=title,
            xlabel=xlabel if index >= len(titles) - columns else "",
            ylabel=ylabel if index % columns == 0 else "",
        )
        for index, title in enumerate(labels)
    ]
    return figure, panels


def rows_height(labels: Sequence[str]) -> float:
    """Return the inches that rows with these labels take."""
    return len(labels) * (0.06 + 0.11 * max((label.count("\n") + 1 for label in labels), default=1))


def label_rows(axes: Axes, labels: Sequence[str], show: bool = True) -> None:
    """Rule the rows 0, 1, ... of a plot from the top and, if `show`, name them."""
    rows = range(len(labels))
    axes.hlines(rows, 0, 1, RULE, lw=0.5, zorder=0, transform=axes.get_yaxis_transform())
    axes.set_yticks(rows if show else [], labels if show else [])
    axes.set_ylim(len(labels) - 0.4, -0.6)
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)


def legend_above(axes: Axes, **options: Any) -> None:
    """Put the legend where it covers no data."""
    axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=3, borderpad=0, **options)


def save(figure: Figure, stem: Path) -> None:
    """Write a figure as PNG and PDF, with the same bytes on every run."""
    if engine := figure.get_layout_engine():
        # Laid out once here, since matplotlib would do it again for each file.
        engine.execute(figure)
        figure.set_layout_engine(None)
    figure.savefig(stem.with_suffix(".png"), dpi=_DOTS_PER_INCH, pil_kwargs={"compress_level": 3})
    figure.savefig(stem.with_suffix(".pdf"), dpi=_DOTS_PER_INCH, metadata={"CreationDate": None})

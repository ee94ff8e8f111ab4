"""The members of a family against their index."""

from collections.abc import Sequence

from theorycheck.core.cache import pure
from theorycheck.report.drawing.canvas import canvas, colour, in_symbols, label, tidy, to_svg

_BARS, _DECADES = 90, 1e3


@pure
def sequence_plot(
    first: int, values: Sequence[float], names: tuple[str, str], description: str
) -> str:
    """`names` label the axes. It has no ids, so a page may show it more than once."""
    places = range(first, first + len(values))
    with canvas(4.2, 1.9) as figure:
        axes = figure.add_axes((0.17, 0.22, 0.8, 0.73))
        if is_wide := 0 < _DECADES * min(values) < max(values):
            axes.set_yscale("log")
        if is_wide or len(values) > _BARS:
            axes.plot(places, values, color=colour("printed"), linewidth=1.3)
        else:
            width = min(5, 150 / len(values))
            axes.vlines(places, 0, values, color=colour("printed"), linewidth=width)
        tidy(axes, 4)
        axes.xaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]
        axes.tick_params(which="both", bottom=False, left=False, length=0)
        axes.set(xlabel=label(in_symbols(names[0]), 20), ylabel=label(in_symbols(names[1]), 20))
        for artist in axes.findobj():
            artist.set_clip_on(False)
        return to_svg(figure, "", description)

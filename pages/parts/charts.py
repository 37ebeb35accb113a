"""The charts' look. Fonts, axes and series colours come from the theme; these colours read on light and on dark."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from statistics import median
from typing import Any

import streamlit as st

from core.queries.trends import Point

TEAL, AMBER, RED, BLUE, GREY = "#17a08d", "#e0952b", "#e0564a", "#6488df", "#8a9491"
SEVERITY_COLOURS = {"critical": RED, "high": AMBER, "low": BLUE}


def band_limits(points: Sequence[Point]) -> tuple[float, float]:
    """Where to cut the expected range off. On a holiday almost anything is expected, which would flatten the line."""
    edges = ([getattr(one, edge) for one in points if getattr(one, edge) is not None] for edge in ("low", "high"))
    shown = [one.value for one in points if one.value is not None] + [median(edge) for edge in edges if edge] or [0]
    room = (max(shown) - min(shown)) / 5
    return min(shown) - room, max(shown) + room


def show_altair(chart: Any, description: str, **options: Any) -> Any:
    """`description` is what a screen reader says in its place."""
    themed = chart.configure(background="transparent").configure_axis(labelFontSize=12, titleFontSize=12)
    return st.altair_chart(themed, width="stretch", alt=description, **options)


@contextmanager
def loading_plotly() -> Iterator[None]:
    """An unseen chart has the browser load Plotly, which is slow, while the real ones are being worked out."""
    place = st.container(key="script_plotly").empty()
    if not st.session_state.get("has_plotly"):
        st.session_state["has_plotly"] = True
        place.plotly_chart({"data": [{"type": "scatter"}]})
    yield
    place.empty()


def show_plotly(figure: Any, description: str, height: int = 320, **options: Any) -> Any:
    """Plotly reads tags in its texts: pass names and values through `html.escape`."""
    figure.update_layout(
        height=height,
        margin={"l": 0, "r": 0, "t": 30, "b": 0},
        legend={"orientation": "h", "y": 1.02, "yanchor": "bottom", "x": 0, "title": None},
        paper_bgcolor="rgba(0,0,0,0)",
        plot_bgcolor="rgba(0,0,0,0)",
    )
    return st.plotly_chart(figure, config={"displayModeBar": False}, alt=description, **options)

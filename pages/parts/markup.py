"""Users' text stays text: `tag` escapes it for HTML, and `escape` for the labels that Streamlit reads as Markdown."""

import html
import re
import zlib
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, Literal

import streamlit as st

ASSETS = Path(__file__).with_name("assets")
Tone = Literal["good", "warn", "bad", "info", "plain"]

# Streamlit finds links, emoji and arrows in text even after backslashes. An invisible joiner breaks them up.
_STILL_READ = re.compile(r"(?<=:)(?=[\w/+-])|(?<=www)(?=\.)|(?=@)|(?<=[-<>~])(?=[-=>])", re.IGNORECASE)


class Html(str):
    """Markup that is already safe."""


def escape(text: object) -> str:
    """For any label, caption, heading or alert that holds a name, a value or a note."""
    line = _STILL_READ.sub("\u2060", " ".join(str(text).split()))
    return re.sub(r"([!-+\-./:->@\[-`{-~])", r"\\\1", line)


def joined(parts: Iterable[object]) -> Html:
    """None and False are left out, so that a part can be conditional."""
    shown = (part for part in parts if part is not None and part is not False)
    return Html("".join(part if isinstance(part, Html) else html.escape(str(part)) for part in shown))


def tag(name: str, /, *children: object, **attributes: object) -> Html:
    """`tag("td.bad.number", value, title=reason)`: an element with classes. Anything that is not Html is escaped."""
    element, *classes = name.split(".")
    given = {"class": " ".join(filter(None, classes)) or None} | attributes
    pairs = (f' {key.replace("_", "-")}="{html.escape(str(one))}"' for key, one in given.items() if one is not None)
    return Html(f"<{element}{''.join(pairs)}>{joined(children)}</{element}>")


def show(*parts: object) -> None:
    st.html(tag("div.w", *parts))


def run_script(code: str) -> None:
    """Winnow's own JavaScript, never anything that holds a user's text."""
    with st.container(key=f"script_{zlib.crc32(code.encode())}"):
        st.html(f"<script>{code}</script>", unsafe_allow_javascript=True)


def badge(text: object, tone: Tone = "plain") -> Html:
    return tag(f"span.badge.{tone}", text)


def icon(name: str) -> Html:
    return tag("span.icon", name, aria_hidden="true")


def callout(tone: Tone, *words: object) -> Html:
    symbol = {"good": "check_circle", "warn": "warning", "bad": "error"}.get(tone, "info")
    return tag(f"div.notice.{tone}", icon(symbol), tag("span", *words), role="alert" if tone == "bad" else "status")


def notice(text: object, tone: Tone = "info") -> None:
    show(callout(tone, text))


def empty_state(symbol: str, title: str, advice: str) -> None:
    show(tag("div.empty", icon(symbol), tag("h2", title), tag("p", advice)))


def table(header: Sequence[object], rows: Iterable[Sequence[object]]) -> Html:
    """A cell that is already a `td` or `th` stands as it is. Whole numbers are set right, with separators."""

    def cell(name: str, content: object) -> Html:
        if isinstance(content, Html) and content.startswith(f"<{name}"):
            return content
        return tag(f"{name}.number", f"{content:,}") if isinstance(content, int) else tag(name, content)

    lines = list(rows)
    numeric = {place for line in lines for place, one in enumerate(line) if isinstance(one, int)}
    head = tag("tr", *(cell("th.number" if place in numeric else "th", one) for place, one in enumerate(header)))
    body = (tag("tr", *(cell("td", one) for one in line)) for line in lines)
    return tag("div.scroller", tag("table", tag("thead", head), tag("tbody", *body)), tabindex=0)


def grid_look(rows: int, tallest: int) -> dict[str, Any]:
    """Arguments for Streamlit's grids: as tall as their rows, with no index, and missing cells left blank."""
    return {"hide_index": True, "placeholder": "", "height": min(tallest, 38 + 35 * rows)}

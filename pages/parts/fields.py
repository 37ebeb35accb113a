"""Forms with many fields. Streamlit's own grid drops a value that is typed just before a click elsewhere."""

from collections.abc import Callable, Mapping

import streamlit as st

from .markup import ASSETS, Html, tag

Typed = dict[str, str | bool]
_SCRIPT = (ASSETS / "fields.js").read_text(encoding="utf-8")


def show_fields(*parts: object, key: str, version: object, keep: Callable[[Typed], None]) -> None:
    """`keep` gets the fields that were changed, by name. They are drawn afresh only when `version` changes."""

    def changed() -> None:
        if (typed := st.session_state[key].get("typed")) and typed["version"] == str(version):
            keep(typed["fields"])

    form = st.components.v2.component("winnow_fields", js=_SCRIPT, isolate_styles=False)
    form(data={"markup": tag("div.w", *parts), "version": str(version)}, key=key, on_typed_change=changed)


def tick_box(name: str, label: str, ticked: bool) -> Html:
    return tag("input", type="checkbox", name=name, aria_label=label, checked="" if ticked else None)


def text_box(name: str, label: str, value: str, hint: str | None = None, style: str = "") -> Html:
    return tag(f"input{style}", type="text", name=name, aria_label=label, value=value, placeholder=hint)


def select_box(name: str, label: str, options: Mapping[str, str], chosen: str) -> Html:
    known = options if chosen in options else {**options, chosen: chosen}
    lines = (tag("option", words, value=one, selected="" if one == chosen else None) for one, words in known.items())
    return tag("select", *lines, name=name, aria_label=label)

"""Moving between pages, and keeping a page's filters in its address."""

from collections.abc import Callable, Sequence
from typing import Any, NoReturn
from urllib.parse import parse_qsl, urlencode

import streamlit as st

from .markup import ASSETS, Html, tag

_FOLLOW = (ASSETS / "links.js").read_text(encoding="utf-8")


def go(page: str, /, **query: object) -> NoReturn:
    st.switch_page(f"pages/{page}.py", query_params={key: str(one) for key, one in query.items() if one is not None})


def link(page: str, /, *children: object, style: str = "", **query: object) -> Html:
    """For `show_linked`. `style` holds classes, as in `.tile.bad`."""
    demo = {"demo": 1} if "demo" in st.query_params else {}
    given = {key: one for key, one in (query | demo).items() if one is not None}
    return tag(f"a{style}", *children, href=f"{page}?{urlencode(given)}")


def show_linked(*parts: object, key: str) -> None:
    """Markup whose links turn the page within the session. A plain link would load the whole app again."""
    block = st.components.v2.component("winnow_links", js=_FOLLOW, isolate_styles=False)
    block(data=tag("div.w", *parts), key=key)


def follow(address: str) -> None:
    """Goes to an address such as `review?card=7`. It comes from the browser, so one that names no page is ignored."""
    page, _, query = address.partition("?")
    if page in (file.stem for file in ASSETS.parents[1].glob("*.py")):
        st.switch_page(f"pages/{page}.py", query_params=dict(parse_qsl(query)))


def set_query(**values: object) -> None:
    """None, or an empty text, takes a name out of the address."""
    for name, value in values.items():
        if value is None or value == "":
            st.query_params.pop(name, None)
        elif st.query_params.get(name) != str(value):
            st.query_params[name] = str(value)


def number_in_url(name: str) -> int | None:
    text = st.query_params.get(name, "")
    return int(text) if text.isascii() and text.isdigit() and len(text) < 18 else None


def kept_in_url(name: str, value: Any, resets: Sequence[str] = (), default: Any = None) -> dict[str, Any]:
    """The arguments that make a widget show `value`, and write its changes to the address."""
    key = f"url_{name}"
    st.session_state[key] = value

    def changed() -> None:
        new = st.session_state[key]
        text = "..".join(map(str, new)) if isinstance(new, tuple) else new
        set_query(**{name: None if new == default else text}, **dict.fromkeys(resets))

    return {"key": key, "on_change": changed}


def choice(
    label: str,
    name: str,
    options: Sequence[Any],
    words: Callable[[Any], str] = str,
    default: Any = None,
    resets: Sequence[str] = (),
    **settings: Any,
) -> Any:
    """A select box whose value is in the address. With no default, it may be left empty."""
    value = next((one for one in options if str(one) == st.query_params.get(name)), default)
    bound = kept_in_url(name, value, resets)
    return st.selectbox(label, options, None if default is None else 0, words, **bound, **settings)


def sections(name: str, labels: dict[str, str], resets: Sequence[str] = ()) -> str:
    """Like tabs, but only the chosen one is drawn, and it is in the address."""
    first = next(iter(labels))
    value = st.query_params[name] if st.query_params.get(name) in labels else first
    bound = kept_in_url(name, value, resets, default=first)
    st.segmented_control(
        name, list(labels), format_func=labels.__getitem__, required=True, label_visibility="collapsed", **bound
    )
    return value


def page_offset(size: int) -> int:
    return (max(1, number_in_url("page") or 1) - 1) * size


def pager(total: int, size: int) -> None:
    pages, current = max(1, -(-total // size)), page_offset(size) // size + 1
    if current > pages:
        set_query(page=None)
        st.rerun()
    if pages > 1:
        st.pagination(pages, **kept_in_url("page", current, default=1))


def searched(placeholder: str, label: str = "Search", **settings: Any) -> str:
    """A search box whose text is in the address."""
    bound = kept_in_url("search", st.query_params.get("search", ""), ["page"])
    return st.text_input(label, placeholder=placeholder, icon=":material/search:", **bound, **settings) or ""

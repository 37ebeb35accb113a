"""A reviewer's own fix for a whole card: a replacement for each value, a formula, or one value for all."""

import math
import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import streamlit as st

from core import Edit, WinnowError, Workspace
from core.formatting import counted
from core.model.cards import Card, Trial
from core.queries.detail import CardDetail, FlaggedValue

from ..markup import notice, show, tag
from ..wording import without_commands
from .answers import answer_button, remarks_button
from .card import heading
from .choices import Answer, accept_label
from .desk import my_desk
from .tables import replacement, value_text

MOST_FIELDS = 20
WAYS = {"each": "Each value", "formula": "A formula", "one": "One value for all"}
FIELD: dict[str, Any] = {"persist_state": "page", "autocomplete": "off", "live": "500ms"}

# It reads the fields when it is called, so that a click stores what is typed, not what was last drawn.
Typed = Callable[[], list[Edit]]


def can_edit(detail: CardDetail) -> bool:
    return bool(detail.records) and detail.card.rule not in ("malformed_row", "unique") and not detail.prospects.repeats


def show_editor(workspace: Workspace, detail: CardDetail, bar: Any, back: Callable[[], None]) -> None:
    card, desk, formula = detail.card, my_desk(), _proposed_formula(detail)
    listable = (
        0 < detail.distinct <= MOST_FIELDS
        and len({(one.column, one.value) for one in detail.values}) == detail.distinct
    )
    ways = [way for way in WAYS if way != "each" or listable]
    with st.container(border=True, key="card"):
        show(heading(card))
        with st.container(horizontal=True, gap="medium", vertical_alignment="center", key="extras"):
            back()
            remarks_button(card)
        first = "formula" if formula or (not listable and detail.values) else ways[0]
        way = st.segmented_control(
            "How", ways, default=first, required=True, format_func=WAYS.__getitem__, label_visibility="collapsed",
            key=desk.key("way", card),
        )  # fmt: skip
        with st.container(gap="xsmall", key="typing"):
            typed = _each_value(card, detail.values) if way == "each" else _for_all(detail, way == "formula", formula)
        trial = try_out(workspace, card, bar, edits=typed())
        if trial:
            examples = (tag("span.blamed", replacement(one.old, one.new)) for one in trial.changes)
            show(tag("div.changes", tag("span.muted", "For example:"), *examples))
    fixed = trial.decision.fixed if trial else card.fixes if way == "each" and not typed() else 0
    label = accept_label(fixed, 0, "use these values")
    answer = Answer("accept", label, "Rows that get no value stay on the card.", "fix")

    def apply() -> None:
        if (edits := typed()) or (way == "each" and card.fixes):
            desk.decide(workspace, answer, [card], edits=edits)
        else:
            desk.refuse("Type a value first.")

    with bar, st.container(horizontal=True, key="choices"):
        answer_button(answer, desk.key("apply", card), apply)


def _each_value(card: Card, values: list[FlaggedValue]) -> Typed:
    keys = {my_desk().key("value", card, hash((one.column, one.value))): one for one in values}
    for key, one in keys.items():
        with st.container(horizontal=True, vertical_alignment="center", width=860):
            hint = "Missing" if one.fixed else "No fix yet"
            show(
                tag(
                    "p",
                    tag("mark", value_text(one.value)),
                    tag("span.muted", f" in {one.column}, {counted(one.rows, 'row')}"),
                )
            )
            label = f"Right value for {one.value or 'missing'}"
            st.text_input(
                label, one.fix or "", key=key, placeholder=hint, label_visibility="collapsed", width=340, **FIELD
            )

    def typed() -> list[Edit]:
        texts = {key: st.session_state.get(key, one.fix or "") for key, one in keys.items()}
        return [
            Edit(texts[key], one.column, was=one.value or "")
            for key, one in keys.items()
            if texts[key] != (one.fix or "")
        ]

    return typed


def _for_all(detail: CardDetail, by_formula: bool, proposed: str | None) -> Typed:
    card, first, desk = detail.card, detail.records[0], my_desk()
    columns = [flaw.column for flaw in first.flaws if flaw.column in first.cells]
    columns = list(dict.fromkeys([*columns, *card.columns, *first.cells]))
    column_key, key = desk.key("column", card), desk.key("formula" if by_formula else "one", card)
    with st.container(horizontal=True):
        column = st.selectbox("Column", columns, key=column_key, width=240, filter_mode=None)
        if by_formula:
            st.text_input("Formula", proposed or "", key=key, placeholder=f"{_in_sql(str(column))} / 100", **FIELD)
        else:
            st.text_input("Right value", key=key, **FIELD)
    if by_formula:
        show(
            tag("p.muted.small", "It is worked out for each row, and may use any column: price * 1.2, or upper(code).")
        )
    elif detail.distinct > 1:
        notice(f"These rows have {detail.distinct:,} different values now. All of them would get this one.", "warn")

    def typed() -> list[Edit]:
        text, name = st.session_state.get(key, "").strip(), st.session_state[column_key]
        return [Edit(column=name, **{"formula" if by_formula else "value": text})] if text else []

    return typed


def try_out(workspace: Workspace, card: Card, bar: Any, **given: Any) -> Trial | None:
    """What the typed values would do. A refusal shows above the buttons while it is being typed."""
    place = bar.empty()
    try:
        return workspace.try_answer("accept", card.id, remedy="fix", **given) if given["edits"] else None
    except WinnowError as error:
        if my_desk().message != (without_commands(error), "bad"):
            with place:
                notice(without_commands(error).removesuffix(" Nothing was changed."), "bad")
        return None


def _proposed_formula(detail: CardDetail) -> str | None:
    """The proposed fix as a formula, where it scales or shifts many numbers alike."""
    fixed = [one for one in detail.values if one.fixed]
    if len(fixed) < 2 or len({one.column for one in fixed}) > 1:
        return None
    with suppress(TypeError, ValueError):
        pairs, name = [(float(one.value), float(one.fix)) for one in fixed], _in_sql(fixed[0].column)  # type: ignore[arg-type]
        old, new = max(pairs, key=lambda pair: abs(pair[0]))
        rounding = max(10.0 ** -len(str(one.fix).partition(".")[2]) for one in fixed)
        if old and new:
            sign, by = ("/", old / new) if abs(old) > abs(new) else ("*", new / old)
            by = float(f"{by:.5g}")
            if all(
                math.isclose(a / by if sign == "/" else a * by, b, rel_tol=1e-4, abs_tol=rounding) for a, b in pairs
            ):
                return f"{name} {sign} {by:.10g}"
        if all(math.isclose(b - a, new - old) for a, b in pairs):
            return f"{name} {'+' if new > old else '-'} {abs(new - old):.10g}"
    return None


def _in_sql(column: str) -> str:
    return column if re.fullmatch(r"[a-z_][a-z0-9_]*", column, re.IGNORECASE) else '"' + column.replace('"', '""') + '"'

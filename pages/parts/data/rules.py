"""Suggested rules as a form, and what they would flag."""

import csv
import io
import json
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import streamlit as st

from core.formatting import counted
from core.model.results import CheckReport
from core.queries.preview import Preview
from core.suggest import Suggestion

from ..fields import Typed, show_fields, text_box, tick_box
from ..markup import notice, show, table, tag
from ..wording import spoken
from .uploaded import Upload

RULES = {
    "type": "Is of type",
    "required": "Is always filled",
    "unique": "Never repeats",
    "min": "Is at least",
    "max": "Is at most",
    "greater_than": "Is greater than",
    "less_than": "Is less than",
    "allowed": "Is one of",
    "pattern": "Matches the pattern",
    "format": "Has the date format",
    "standard": "Is a code of",
    "key": "Identifies the row",
}
_NO_VALUE = ("required", "unique", "key")
_Rules = dict[tuple[str, str], Suggestion]  # by column and rule


def chosen_rules(upload: Upload, preview: Preview) -> list[Suggestion]:
    """The rules that are ticked, as they were changed or added. A choice goes by its column and rule, so it lasts."""
    typed: Typed = upload.chosen.setdefault("rules", {})
    added: _Rules = upload.chosen.setdefault("added", {})
    suggested = sorted(preview.suggestions, key=lambda one: not one.would_flag)
    offered = {(one.column or one.value[0], one.key): one for one in suggested}
    offered = {place: one for place, one in (added | offered | added).items() if place[0] in preview.columns}
    show(
        tag("p.muted", "Learned from the file. Untick any that need not always hold, change a value, or add your own.")
    )
    lines = [_line(place, one, typed) for place, one in offered.items()]
    form = tag("div.short", table(["Use", "Column", "Rule", "Value", "Why it is suggested"], lines))
    show_fields(form, key="rules", version=hash(repr(offered)), keep=typed.update)
    _offer_new_rule(list(preview.columns), added, typed)
    return _ticked(offered, typed)


def _field(part: str, place: tuple[str, str]) -> str:
    return json.dumps([part, *place])


def _line(place: tuple[str, str], rule: Suggestion, typed: Typed) -> list[object]:
    column, words = place[0], RULES.get(rule.key, spoken(rule.key))
    use, value, label = _field("use", place), _field("value", place), f"{column} {words.lower()}"
    box = rule.key not in _NO_VALUE and text_box(
        value, f"{label}: value", str(typed.get(value, as_typed(rule.value))), style=".value"
    )
    ticked = tick_box(use, label, bool(typed.get(use, True)))
    return [
        ticked,
        tag("td.tight", tag("strong", column)),
        tag("td.tight", words),
        box or "",
        tag("td.muted.wide", rule.evidence),
    ]


def _offer_new_rule(columns: Sequence[str], added: _Rules, typed: Typed) -> None:
    def add() -> None:
        column, key, text = (st.session_state[f"new_{part}"] for part in ("column", "rule", "value"))
        if column and key:
            added[column, key] = Suggestion(column, key, value_of(key, text), "You added it.")
            for part in ("use", "value"):
                typed.pop(_field(part, (column, key)), None)

    with st.form("new_rule_form", clear_on_submit=True, border=False):
        line = st.container(horizontal=True, vertical_alignment="bottom")
        line.selectbox("Add a rule for", columns, None, key="new_column", placeholder="A column")
        line.selectbox("Which rule", list(RULES), None, RULES.__getitem__, key="new_rule", placeholder="A rule")
        line.text_input("Its value", key="new_value", placeholder="With commas, for a list")
        line.form_submit_button("Add the rule", icon=":material/add:", on_click=add)


def _ticked(offered: _Rules, typed: Typed) -> list[Suggestion]:
    rules, key_columns = [], []
    for (column, key), rule in offered.items():
        if not typed.get(_field("use", (column, key)), True):
            continue
        text = str(typed.get(_field("value", (column, key)), as_typed(rule.value)))
        if key == "key":
            key_columns.append(column)
        elif key not in _NO_VALUE and not text.strip():
            notice(f"The rule “{column} {RULES.get(key, key).lower()}” has no value, so it is left out.", "warn")
        elif key in _NO_VALUE or text == as_typed(rule.value):
            rules.append(rule)
        else:
            rules.append(replace(rule, value=value_of(key, text), evidence="", would_flag=0))
    return [Suggestion(None, "key", key_columns, ""), *rules] if key_columns else rules


def value_of(key: str, text: str) -> Any:
    return True if key in _NO_VALUE else as_list(text) if key == "allowed" else text.strip()


def as_list(text: str) -> list[str]:
    return [one.strip() for one in next(csv.reader([text], skipinitialspace=True), []) if one.strip()]


def as_typed(value: Any) -> str:
    """A value as someone would type it."""
    if not isinstance(value, list | tuple):
        return "" if value is None else str(value)

    def quoted(item: object) -> str:
        csv.writer(line := io.StringIO()).writerow([item])
        return line.getvalue().removesuffix("\r\n")

    return ", ".join(map(quoted, value))


def show_flagged(report: CheckReport) -> None:
    if not report.failures:
        notice(
            "No row of this file breaks these rules. The scan also looks for wrong values that no rule names.", "good"
        )
        return
    lines = [
        (
            one.column or "Several",
            RULES.get(one.rule, spoken(one.rule)),
            one.anomalous_record_count,
            f"Row {one.rows[0]:,}: {one.reason}" if one.rows else one.reason,
        )
        for one in report.failures
    ]
    heading = tag(
        "p", tag("strong", f"{counted(len(lines), 'rule')} would flag rows of this file."), " The others flag none."
    )
    show(tag("div.stack", heading, table(["Column", "Rule", "Rows", "For example"], lines)))

"""Suggested rules as a form, and what they would flag."""

import csv
import io
from collections.abc import Sequence
from typing import Any

import pandas as pd
import streamlit as st

from core import WinnowError
from core.formatting import counted
from core.model.results import CheckReport
from core.queries.drafting import Preview
from core.suggest import Suggestion

from ..markup import grid_look, notice, show, table, tag
from ..wording import spoken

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
_KEYS = {words: key for key, words in RULES.items()}
_NO_VALUE = ("required", "unique", "key")


def chosen_rules(preview: Preview, key: str) -> list[Suggestion]:
    """The rules that are ticked, with any that were changed or added."""
    suggested = sorted(preview.suggestions, key=lambda one: not one.would_flag)
    lines = pd.DataFrame(
        [(True, one.column or one.value[0], RULES[one.key], typed(one), one.evidence) for one in suggested],
        columns=["Use", "Column", "Rule", "Value", "Why it is suggested"],
    ).astype({"Use": bool, "Column": "string", "Rule": "string", "Value": "string", "Why it is suggested": "string"})
    edited = st.data_editor(
        lines,
        key=f"rules_{key}",
        num_rows="add",
        **grid_look(len(lines) + 1, 320),
        disabled=["Why it is suggested"],
        column_config={
            "Use": st.column_config.CheckboxColumn(default=True, width=70, pinned=True),
            "Column": st.column_config.SelectboxColumn(options=list(preview.columns)),
            "Rule": st.column_config.SelectboxColumn(options=list(_KEYS)),
            "Value": st.column_config.TextColumn(width="medium", help="Separate the values of a list with commas."),
        },
    )
    return rules_of(edited.fillna({"Use": False}).astype(object).fillna("").itertuples(), lines["Value"].tolist())


def rules_of(lines: Any, suggested_values: Sequence[str]) -> list[Suggestion]:
    rules, key_columns = [], []
    for place, use, column, words, text, evidence in lines:
        if not (use and column and words):
            continue
        if (key := _KEYS[words]) == "key":
            key_columns.append(column)
            continue
        if key not in _NO_VALUE and not text.strip():
            raise WinnowError(f"The rule '{column} {words.lower()}' has no value. Type one, or untick it.")
        as_suggested = place < len(suggested_values) and suggested_values[place] == text
        listed = next(csv.reader([text], skipinitialspace=True), []) if key == "allowed" else None
        value = True if key in _NO_VALUE else listed or text.strip()
        rules.append(Suggestion(column, key, value, evidence if as_suggested else ""))
    return [Suggestion(None, "key", key_columns, ""), *rules] if key_columns else rules


def typed(suggestion: Suggestion) -> str:
    """A value as someone would type it."""
    if suggestion.key in _NO_VALUE:
        return ""
    if not isinstance(suggestion.value, list | tuple):
        return str(suggestion.value)

    def quoted(value: object) -> str:
        csv.writer(line := io.StringIO()).writerow([value])
        return line.getvalue().removesuffix("\r\n")

    return ", ".join(map(quoted, suggestion.value))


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

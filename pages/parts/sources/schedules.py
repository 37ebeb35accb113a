"""Choosing a schedule, and saying one."""

import streamlit as st

from core.contract.sources import is_cron

USUAL = {"15m": "Every 15 minutes", "1h": "Every hour", "6h": "Every 6 hours", "1d": "Every day", "1w": "Every week"}
_OTHER = "other"


def schedule_in_words(schedule: str) -> str:
    return USUAL.get(schedule) or (f"Cron: {schedule}" if is_cron(schedule) else f"Every {schedule}")


def chosen_schedule(key: str, current: str = "1d") -> str:
    options = USUAL | {_OTHER: "Something else"}
    place = list(options).index(current if current in USUAL else _OTHER)
    chosen = st.selectbox("Schedule", options, place, format_func=options.__getitem__, key=key, width=220)
    if chosen != _OTHER:
        return str(chosen)
    given = "" if current in USUAL else current
    return st.text_input(
        "Interval or cron line", given, placeholder="2h, or 30 6 * * 1-5", key=f"{key}_own", width=220
    ).strip()

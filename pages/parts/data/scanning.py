"""Which day a file is for, scanning it, and what came of that."""

from collections.abc import Sequence
from datetime import date, datetime, time
from typing import Any

import streamlit as st

from core import Workspace
from core.errors import BatchConflictError
from core.formatting import counted
from core.model.results import ScanResult
from core.queries.drafting import Preview

from ..links import go
from ..markup import empty_state, notice
from ..wording import when
from .uploaded import Upload


def timing(preview: Preview, stored: Sequence[datetime], today: date, key: str) -> dict[str, Any] | None:
    """The scan's arguments that say when the rows are for. None until a needed question is answered."""
    with st.container(horizontal=True, vertical_alignment="bottom"):
        column = st.selectbox(
            "Split into daily batches by",
            preview.date_columns,
            None,
            key=f"split_{key}",
            placeholder="No column: one batch",
            help="A file that covers many days gives Winnow a history to learn from at once.",
            width=280,
        )
        if column:
            return {"batch_by": column} | (_for_stored_days(key) if stored else {})
        named = preview.time or datetime.combine(today, time())
        day = st.date_input(
            "Which day is it for?",
            named.date(),
            date(1900, 1, 1),
            date(2200, 1, 1),
            key=f"day_{key}",
            format="YYYY-MM-DD",
            width=180,
        )
        same_day = [one for one in stored if one.date() == day]
        at = datetime.combine(day, named.time())
        if not same_day:
            return {"at": at}
        if len(same_day) > 1:
            same_day = [st.selectbox("Which batch?", same_day, format_func=when, key=f"which_{key}", width=240)]
    modes = {"append": "Add these rows to it", "replace": "Replace it with this file"}
    mode = st.radio(
        "That day has a batch already", list(modes), None, modes.__getitem__, f"mode_{key}", horizontal=True
    )
    force = mode == "replace" and st.checkbox("Even if this file has under half as many rows", key=f"force_{key}")
    return {"at": same_day[0], mode: True, "force": force} if mode else None


def _for_stored_days(key: str) -> dict[str, Any]:
    ways = {"Add only new rows": {}, "Replace them": {"replace": True}, "Add every row": {"append": True}}
    return ways[st.selectbox("For days that have a batch", list(ways), key=f"days_{key}", width=280)]


def scan(workspace: Workspace, upload: Upload, dataset: str, **arguments: Any) -> None:
    bar = st.progress(0.0, "Scanning")

    def progress(done: Sequence[ScanResult], total: int) -> None:
        bar.progress(len(done) / max(1, total), f"Scanned {len(done):,} of {counted(total, 'batch', 'batches')}")

    try:
        st.session_state["scanned"] = workspace.scan(upload.path, dataset, progress=progress, **arguments)
    except BatchConflictError as error:
        notice(_for_the_form(str(error)), "bad")
        return
    finally:
        bar.empty()
    del st.session_state["upload"]
    st.rerun()


def _for_the_form(message: str) -> str:
    """The library's advice names the command line's options."""
    for option, words in {"--append": "“Add”", "--replace": "“Replace”", "--force": "“Even if…”"}.items():
        message = message.replace(option, words)
    return message


def show_scanned(results: Sequence[ScanResult]) -> None:
    dataset, cards = results[0].dataset, {card for one in results for card in one.cards}
    rows, gold, held = (sum(getattr(one, name) for one in results) for name in ("rows", "gold", "quarantined"))
    if all(one.outcome == "unchanged" for one in results):
        empty_state("done_all", "These rows are stored already", f"{dataset} has not changed.")
    else:
        blocked = sum(one.blocked for one in results)
        stopped = f" Blocked: {counted(blocked, 'batch', 'batches')}." if blocked else ""
        size = f"{counted(rows, 'row')} in {counted(len(results), 'batch', 'batches')}"
        advice = f"{dataset}: {size}. In gold: {gold:,}. Waiting for a decision: {held:,}.{stopped}"
        empty_state(
            "task_alt",
            f"Scanned, with {counted(len(cards), 'card')} to review" if cards else "Scanned, and nothing looks wrong",
            advice,
        )
    with st.container(horizontal=True, horizontal_alignment="center"):
        if cards and st.button(f"Review {counted(len(cards), 'card')}", icon=":material/fact_check:", type="primary"):
            del st.session_state["scanned"]
            go("review", dataset=dataset)
        if st.button("See the dataset", icon=":material/database:"):
            del st.session_state["scanned"]
            go("datasets", dataset=dataset)
        st.button(
            "Add another file", icon=":material/upload_file:", on_click=st.session_state.pop, args=("scanned", None)
        )

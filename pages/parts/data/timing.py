"""Which day an upload is for, and what becomes of the batches that are stored for it."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import date, datetime, time

import streamlit as st

from core.formatting import counted
from core.model.results import BatchSummary
from core.model.uploads import Timing
from core.queries.preview import Preview

from ..markup import notice, show, table, tag
from ..wording import when
from .uploaded import Upload


def ask_timing(upload: Upload, preview: Preview, stored: Sequence[BatchSummary], today: date | None) -> Timing | None:
    """None until a needed question is answered. `today` is offered when nothing else gives a day."""
    stored = [one for one in stored if one.standing not in ("replaced", "removed")]
    rows_at = Counter[datetime]()
    for one in stored:
        rows_at[one.batch_time.replace(tzinfo=None)] += one.rows
    remembered = stored[-1].batch_by if stored else None
    columns = [*preview.days, *([remembered] if remembered in preview.columns.keys() - preview.days else [])]
    if upload.chosen.get("split") not in (None, *columns):
        del upload.chosen["split"]
    with st.container(horizontal=True, vertical_alignment="bottom"):
        column = st.selectbox(
            "Split into daily batches by",
            columns,
            None,
            placeholder="No column: one batch",
            help="A file that covers many days gives Winnow a history to learn from at once.",
            width=280,
            **upload.control("split", remembered if remembered in columns else None),
        )
        if column:
            coming = {datetime.combine(day, time()): rows for day, rows in preview.days.get(column, {}).items()}
        elif at := _ask_day(upload, preview, list(rows_at), today):
            coming = {at: preview.rows}
        else:
            return None
    timing = Timing(batch_by=column) if column else Timing(at=next(iter(coming)))
    clashes = {at: (rows_at[at], rows) for at, rows in coming.items() if at in rows_at}
    return _ask_about_stored(upload, timing, clashes) if clashes else timing


def _ask_day(upload: Upload, preview: Preview, stored: Sequence[datetime], today: date | None) -> datetime | None:
    usual: date | None
    if preview.time:
        usual, why = preview.time.date(), "The file's name gives this day."
    elif found := preview.day_of_rows:
        usual, why = found[1], f"The dates in {found[0]} give this day."
    else:
        usual, why = today, "Neither the file's name nor its rows give one day."
    limits = date(1000, 1, 1), date(9000, 1, 1)
    day = st.date_input(
        "Which day is it for?", None, *limits, format="YYYY-MM-DD", width=180, **upload.control("day", usual)
    )
    if not day:
        show(tag("p.muted.small.beside", "Choose a day, or a column to split by."))
        return None
    at = datetime.combine(day, preview.time.time() if preview.time else time())
    same_day = [one for one in stored if one.date() == day]
    if at not in same_day and same_day and at.time() == time():  # the file has no time of day to tell
        at = st.selectbox("Which batch?", same_day, len(same_day) - 1, when, width=240)
    show(tag("p.muted.small.beside", day == usual and why))
    return at


def _ask_about_stored(upload: Upload, timing: Timing, clashes: Mapping[datetime, tuple[int, int]]) -> Timing | None:
    if timing.batch_by:
        question = f"Rows are stored already for {counted(len(clashes), 'day')} of this file"
        modes = {"new": "Add only the rows that are new", "append": "Add every row", "replace": "Replace those days"}
    else:
        question = "That day has a batch already"
        modes = {"append": "Add these rows to it", "replace": "Replace it with this file"}
    if upload.chosen.get("mode") not in (None, *modes):
        del upload.chosen["mode"]
    control = upload.control("mode", "new" if timing.batch_by else None)
    mode = st.radio(question, list(modes), None, modes.__getitem__, horizontal=True, **control)
    if mode != "replace":
        return replace(timing, append=mode == "append") if mode else None
    going, coming = (sum(side) for side in zip(*clashes.values(), strict=True))
    notice(
        f"{counted(going, 'stored row')} of {counted(len(clashes), 'day')} will be discarded, "
        f"and {coming:,} from this file will take their place.",
        "warn",
    )
    lines = [(when(at), old, new) for at, (old, new) in clashes.items()]
    show(tag("div.short", table(["Day", "Stored rows that go", "Rows of this file"], lines)))
    if not any(old and 2 * new <= old for old, new in clashes.values()):
        return replace(timing, replace=True)
    sure = st.checkbox("Replace even where this file has at most half as many rows", **upload.control("force", False))
    return replace(timing, replace=True, force=True) if sure else None

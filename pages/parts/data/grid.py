"""A page of a layer's rows."""

from typing import Any

import pandas as pd
import streamlit as st

from ..markup import grid_look

_WHY = {"quarantine": "Why it is held", "discarded": "Why it was discarded"}


def show_rows(rows: pd.DataFrame, layer: str, tallest: int = 420, **options: Any) -> Any:
    """`rows` are as `Workspace.search_rows` gives them: the batch and the row first, and any reason last."""
    names = list(rows.columns)
    reason = names[-1:] if layer in _WHY else []
    headings = {names[0]: st.column_config.Column("Batch"), names[1]: st.column_config.Column("Row")}
    headings |= {name: st.column_config.Column(_WHY[layer], width=440) for name in reason}
    order = list(dict.fromkeys([*names[:2], *reason, *names]))
    return st.dataframe(rows[order], column_config=headings, **grid_look(len(rows), tallest), **options)

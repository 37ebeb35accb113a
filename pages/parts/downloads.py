"""Downloads that are written only when someone asks for them."""

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import streamlit as st

FORMATS = {"csv": "CSV", "xlsx": "Excel", "parquet": "Parquet"}
EXCEL_ROWS = 1_048_575


def download_menu(label: str, stem: str, write: Callable[[Path], object], rows: int) -> None:
    """`write` puts the rows in a file, in the format that its suffix names."""
    name = re.sub(r"[^\w.-]+", "_", stem).strip("._")[:100]
    with st.popover(label, icon=":material/download:"):
        for suffix, words in FORMATS.items():
            too_long = suffix == "xlsx" and rows > EXCEL_ROWS
            st.download_button(
                f"{words} holds too few rows" if too_long else words,
                partial(_written, write, suffix),
                f"{name}.{suffix}",
                key=f"download_{label}_{suffix}",
                on_click="ignore",
                disabled=too_long,
                width="stretch",
            )


def _written(write: Callable[[Path], object], suffix: str) -> bytes:
    with TemporaryDirectory() as folder:
        write(path := Path(folder, f"download.{suffix}"))
        return path.read_bytes()

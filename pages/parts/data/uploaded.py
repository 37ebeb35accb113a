"""An uploaded file: where it waits, and how it was read."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from core import Workspace
from core.contract import ContractLike, as_contract
from core.formatting import counted
from core.queries.drafting import Preview

from ..markup import grid_look, show, tag
from .batches import profile_table


@dataclass
class Upload:
    """Its folder is removed when the session lets go of it."""

    id: str
    path: Path
    folder: TemporaryDirectory[str]
    worked_out: dict[Any, Any] = field(default_factory=dict)  # so that a click does not read the file again

    def preview(self, workspace: Workspace, contract: ContractLike, suggest: bool) -> Preview:
        key = ("preview", as_contract(contract).text, suggest)
        if key not in self.worked_out:
            with st.spinner("Reading the file"):
                self.worked_out[key] = workspace.preview(self.path, contract, suggest)
        return self.worked_out[key]


def kept(file: UploadedFile) -> Upload:
    upload = st.session_state.get("upload")
    if upload is None or upload.id != file.file_id:
        folder = TemporaryDirectory(prefix="winnow-upload-")
        name = re.sub(r'[\x00-\x1f<>:"/\\|?*]', "_", file.name).strip(". ").encode()[-200:].decode(errors="ignore")
        upload = st.session_state["upload"] = Upload(file.file_id, Path(folder.name, name or "upload"), folder)
        upload.path.write_bytes(file.getvalue())
    return upload


def read_settings(key: str) -> dict[str, Any]:
    """Corrections to how the file is read, as a contract's `read:` section."""
    detected: dict[str, Any] = {"index": None, "placeholder": "Detected"}
    with st.expander("Change how it is read", icon=":material/tune:"), st.container(horizontal=True):
        marks = {".": "Point: 1,234.5", ",": "Comma: 1.234,5"}
        orders = {True: "Day first: 31/12", False: "Month first: 12/31"}
        settings = {
            "delimiter": st.selectbox(
                "Separator", ["comma", "semicolon", "tab", "pipe"], key=f"delimiter_{key}", **detected
            ),
            "decimal": st.selectbox(
                "Decimal mark", list(marks), format_func=marks.__getitem__, key=f"decimal_{key}", **detected
            ),
            "day_first": st.selectbox(
                "Dates", list(orders), format_func=orders.__getitem__, key=f"order_{key}", **detected
            ),
            "encoding": st.text_input("Encoding", key=f"encoding_{key}", placeholder="Detected").strip() or None,
            "sheet": st.text_input("Sheet", key=f"sheet_{key}", placeholder="Detected") or None,
            "header_row": st.number_input("Header row", 1, value=None, key=f"header_{key}", placeholder="Detected"),
        }
    return {name: value for name, value in settings.items() if value is not None}


def show_reading(preview: Preview) -> None:
    size = f"{counted(preview.rows, 'row')} and {counted(len(preview.columns), 'column')}. "
    show(tag("p", tag("strong", size), tag("span.muted", " ".join(f"{note.rstrip('.')}." for note in preview.notes))))
    rows, profile = st.tabs(["First rows", "Profile"])
    rows.dataframe(preview.sample, **grid_look(len(preview.sample), 215))
    with profile:
        show(profile_table(preview.columns))

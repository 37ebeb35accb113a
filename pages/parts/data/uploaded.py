"""An uploaded file: where it waits, and what has been chosen for it."""

import re
import uuid
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar

import streamlit as st

from core import Workspace

from ..drafts import discard, draft
from ..links import set_query
from ..markup import icon, show, tag

Result = TypeVar("Result")


@dataclass
class Upload:
    """Its folder is removed when its draft is."""

    id: str
    path: Path
    folder: TemporaryDirectory[str]
    chosen: dict[str, Any] = field(default_factory=dict)  # by the name of each control
    _worked_out: dict[Hashable, Any] = field(default_factory=dict)

    def once(self, key: Hashable, doing: str, work: Callable[[], Result]) -> Result:
        """So that a click does not read the file again."""
        if key not in self._worked_out:
            with st.spinner(doing):
                self._worked_out[key] = work()
        return self._worked_out[key]

    def control(self, name: str, default: Any = None) -> dict[str, Any]:
        """The arguments that make a widget show what was chosen before, whatever has been redrawn or reloaded."""
        key = f"{name}_{self.id}"
        if st.session_state.get(key, ...) != (value := self.chosen.get(name, default)):
            st.session_state[key] = value
        return {"key": key, "on_change": lambda: self.chosen.update({name: st.session_state[key]})}


def current_upload(workspace: Workspace) -> Upload | None:
    """The file that the address names. If there is none, it asks for one."""
    upload: Upload | None = draft(workspace, ("upload", st.query_params.get("file")), lambda: None)
    if upload is None:
        st.file_uploader("A CSV, Excel, Parquet or JSON file", key="file", on_change=_keep, args=(workspace,))
        return None
    with st.container(horizontal=True, vertical_alignment="center", key="panel_file", border=True):
        show(tag("p.clipped", icon("draft"), " ", tag("strong", upload.path.name)))
        st.button("Choose another file", type="tertiary", on_click=_drop, args=(workspace, upload))
    return upload


def _keep(workspace: Workspace) -> None:
    if file := st.session_state["file"]:
        folder = TemporaryDirectory(prefix="winnow-upload-")
        name = re.sub(r'[\x00-\x1f<>:"/\\|?*]', "_", file.name).strip(". ").encode()[-200:].decode(errors="ignore")
        upload = Upload(uuid.uuid4().hex, Path(folder.name, name or "upload"), folder)
        upload.path.write_bytes(file.getvalue())
        set_query(file=draft(workspace, ("upload", upload.id), lambda: upload).id)


def _drop(workspace: Workspace, upload: Upload) -> None:
    discard(workspace, ("upload", upload.id))
    set_query(file=None)

"""A model's versions, and the buttons that roll it back."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import streamlit as st

from core import Workspace
from core.learning.job import JobState
from core.learning.versions import Version, now_live, version_name

from .links import link, page_offset, pager, show_linked
from .markup import Html, Tone, badge, table, tag
from .retrain_actions import admin_button, is_running, panel
from .wording import spoken, when

VERSIONS_ON_A_PAGE = 10
_TONES: dict[str, Tone] = {"live": "good", "was live": "info"}


def show_versions(
    workspace: Workspace,
    versions: Sequence[Version[Any]],
    figures: Sequence[str],
    job: JobState | None,
    dataset: str | None = None,
) -> None:
    """`figures` heads the count of labels, and the figures in brief."""

    def restore(version: int) -> str:
        return now_live(workspace.roll_back(version, dataset), dataset)

    shown = versions[page_offset(VERSIONS_ON_A_PAGE) :][:VERSIONS_ON_A_PAGE]
    live = next((one.version for one in versions if one.live), 0)
    with panel("Versions", "Each retrain is kept. Its figures come from decisions that it was not trained on."):
        show_linked(
            table(["Model", "Status", "Better on", "Trained (UTC)", *figures], map(_line, shown)), key="versions"
        )
        with st.container(horizontal=True):
            for version in [*(one.version for one in shown if one.promoted), 0]:
                if version != live:
                    label = f"{'Roll back to' if version < live else 'Bring back'} {version_name(version)}"
                    symbol = ":material/undo:" if version < live else ":material/redo:"
                    act = partial(restore, version)
                    admin_button(workspace, label, f"restore_{version}", act, is_running(job), icon=symbol)
        pager(len(versions), VERSIONS_ON_A_PAGE)


def _line(version: Version[Any]) -> list[Html | str | int]:
    name = f"Model {version.version}"
    return [
        tag("td.tight", name if version.dataset else link("retrain", name, model=version.version)),
        badge(spoken(version.status), _TONES.get(version.status, "plain")),
        tag("td.tight", spoken(version.figures.improved) or "–"),
        tag("td.tight", when(version.trained_at), title=f"By {version.who}"),
        version.labels,
        *(tag("td.tight", figure) for figure in version.figures.in_brief),
    ]

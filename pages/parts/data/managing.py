"""Renaming and deleting a dataset."""

import streamlit as st

from core import WinnowError, Workspace
from core.formatting import counted

from ..drafts import discard
from ..links import go
from ..markup import notice, show, tag


def show_managing(workspace: Workspace, dataset: str) -> None:
    scans = [job for job in workspace.unfinished_scans() if job.dataset == dataset]
    if workspace.user.role != "admin":
        notice("Only an admin may rename or delete a dataset.")
    elif scans:
        notice(f"The scan of {scans[0].file} is not finished. The dataset can be renamed or deleted once it is.")
    else:
        for column, part in zip(st.columns(2, gap="medium"), (_renaming, _deleting), strict=True):
            with column, st.container(key=f"panel_step{part.__name__}", border=True):
                try:
                    part(workspace, dataset)
                except WinnowError as error:
                    notice(str(error), "bad")


def _renaming(workspace: Workspace, dataset: str) -> None:
    with st.form(f"rename_{dataset}", border=False):
        st.subheader("Rename", anchor=False)
        effect = "Its batches, cards and history go with it, and contracts that refer to it follow."
        show(tag("p.muted", effect, " Jobs that scan it must use the new name."))
        name = st.text_input("New name", dataset).strip()
        renamed = st.form_submit_button("Rename", icon=":material/edit:")
    if renamed and name != dataset:
        workspace.rename(dataset, name)
        discard(workspace, ("contract", dataset))
        go("datasets", dataset=name)


def _deleting(workspace: Workspace, dataset: str) -> None:
    st.subheader("Delete", anchor=False)
    plan = workspace.delete(dataset, lambda _: False)
    with st.form(f"delete_{dataset}", border=False):
        size = f"{counted(plan.rows, 'row')} in {counted(plan.batches, 'batch', 'batches')}"
        history = f"{counted(plan.cards, 'card')} and {counted(plan.decisions, 'decision')}"
        show(tag("p.muted", f"This removes {size}, with {history}. It cannot be undone."))
        typed = st.text_input("Type the dataset's name to confirm").strip()
        deleted = st.form_submit_button("Delete for good", icon=":material/delete_forever:")
    if deleted and typed != dataset:
        notice(f"Nothing was deleted. Type {dataset} to confirm.", "warn")
    elif deleted:
        workspace.delete(dataset, lambda _: True)
        discard(workspace, ("contract", dataset))
        go("datasets")

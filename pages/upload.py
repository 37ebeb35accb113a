"""From a file to its first cards, or to a dataset's next batch, with no terminal."""

from datetime import UTC, datetime

import streamlit as st

from core import WinnowError
from core.contract import parse_contract
from core.formatting import listed
from core.model.uploads import Timing
from core.queries.preview import Preview
from core.suggest import Suggestion, contract_text
from pages.parts.data.reading import read_upload
from pages.parts.data.rules import chosen_rules, show_flagged
from pages.parts.data.scanning import show_scan, show_unfinished
from pages.parts.data.timing import ask_timing
from pages.parts.data.uploaded import Upload, current_upload
from pages.parts.links import choice, set_query
from pages.parts.markup import empty_state, notice
from pages.parts.page import start_page


def step(number: int, title: str) -> st.delta_generator.DeltaGenerator:
    panel = st.container(border=True, key=f"panel_step_{number}")
    panel.subheader(f"{number}\\. {title}", anchor=False)
    return panel


def settings(upload: Upload, columns: list[str]) -> list[Suggestion]:
    owners = st.text_input("Owners", placeholder="Email addresses, with commas", **upload.control("owners", ""))
    country = st.text_input("Holidays of", placeholder="US, DE, GB-SCT…", width=150, **upload.control("country", ""))
    choices = list(dict.fromkeys([*columns, *upload.chosen.get("sensitive", ())]))
    sensitive = st.multiselect(
        "Sensitive columns", choices, placeholder="Masked for viewers", **upload.control("sensitive", [])
    )
    stated = {"owner": owners.replace(",", " ").replace(";", " ").split(), "calendar": country.strip()}
    whole = [Suggestion(None, name, value, "") for name, value in stated.items() if value]
    return whole + [Suggestion(name, "sensitive", True, "") for name in sensitive]


def scan_button(ready: bool) -> bool:
    return st.button("Scan", icon=":material/radar:", type="primary", disabled=not ready) and ready


def start(upload: Upload, dataset: str, timing: Timing, contract: str | None = None) -> None:
    workspace.start_scan(upload.id, upload.path, dataset, timing, contract)
    set_query(scan=upload.id, file=None)
    st.rerun()


def new_dataset(upload: Upload) -> None:
    with step(1, "How it was read"):
        read, preview = read_upload(workspace, upload, parse_contract(""), None)
    with step(2, "Rules"):
        rules = chosen_rules(upload, preview)
        flagged = st.container()
    with step(3, "Scan"):
        with st.container(horizontal=True):
            name = st.text_input("Dataset name", **upload.control("name", preview.dataset)).strip()
            rules = [*settings(upload, list(preview.columns)), *rules]
        timing = ask_timing(upload, preview, [], datetime.now(UTC).date())
        text, problem = contract_text(None, rules, read.read), None
        try:
            contract = workspace.draft_contract(name, text)
            with flagged:
                show_flagged(upload.once(text, "Trying the rules", lambda: workspace.check(upload.path, contract)))
        except WinnowError as error:
            problem = str(error)
        if not name:
            problem = "Give the dataset a name."
        elif name in (*datasets, *(job.dataset for job in workspace.unfinished_scans())):
            problem = f"There is a dataset named {name}. Choose it under “Add it to”, or give another name."
        if problem:
            notice(problem, "warn")
        # Never disabled for a problem: the click that leaves the field in which it was mended must count.
        if scan_button(timing is not None) and timing and not problem:
            start(upload, name, timing, text)


def belongs(upload: Upload, preview: Preview, dataset: str) -> bool:
    if preview.lacking and not preview.matching:
        notice(f"No column of this file is a column of {dataset}, which has {listed(preview.lacking)}.", "bad")
        return st.checkbox("It is the right file all the same", **upload.control(f"unlike_{dataset}", False))
    if preview.lacking:
        notice(f"This file lacks {listed(preview.lacking)}, which the latest batch of {dataset} had.", "warn")
    return True


def next_batch(upload: Upload, dataset: str) -> None:
    current = workspace.contract(dataset)
    with step(1, "How it was read"):
        contract, preview = read_upload(workspace, upload, current, dataset)
    with step(2, "Scan"):
        is_right, stored = belongs(upload, preview, dataset), workspace.batches(dataset)
        # A snapshot or a set of changes is as of now. Other rows have a day of their own.
        today = datetime.now(contract.zone).date() if contract.load in ("snapshot", "upsert") or not stored else None
        timing = ask_timing(upload, preview, stored, today)
        if scan_button(is_right and timing is not None) and timing:
            if contract.text != current.text:
                workspace.edit_contract(dataset, contract.text)
            start(upload, dataset, timing)


workspace = start_page("Add data")
if workspace.user.role != "admin":
    empty_state("lock", "Only an admin may add data", "Ask one to upload the file, or to change your role.")
    st.stop()
scan, file = st.query_params.get("scan"), st.query_params.get("file")
if (named := scan or file) and (job := workspace.scan_job(named)) and (scan or job.status != "failed"):
    show_scan(workspace, job)
    st.stop()

st.title("Add data", anchor=False)
show_unfinished(workspace)
datasets = workspace.datasets()
with st.container(horizontal=True, vertical_alignment="bottom"):
    upload = current_upload(workspace)
    dataset = choice("Add it to", "dataset", datasets, placeholder="A new dataset", width=280) if datasets else None
if upload is None:
    advice = "You will see how it was read, and the rules that it suggests. Nothing is stored until you scan it."
    empty_state("upload_file", "Choose a file", "Nothing is stored until you scan it." if dataset else advice)
elif dataset:
    next_batch(upload, dataset)
else:
    new_dataset(upload)

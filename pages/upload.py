"""From a file to its first cards, or to a dataset's next batch, with no terminal."""

from datetime import UTC, datetime

import streamlit as st

from core.contract import Contract, ReadSettings
from core.suggest import Suggestion, contract_text
from pages.parts.data.rules import chosen_rules, show_flagged
from pages.parts.data.scanning import scan, show_scanned, timing
from pages.parts.data.uploaded import Upload, kept, read_settings, show_reading
from pages.parts.links import choice
from pages.parts.markup import empty_state, notice, show, tag
from pages.parts.page import start_page


def step(number: int, title: str) -> st.delta_generator.DeltaGenerator:
    panel = st.container(border=True, key=f"panel_step_{number}")
    panel.subheader(f"{number}\\. {title}", anchor=False)
    return panel


def settings(columns: list[str], key: str) -> list[Suggestion]:
    owners = st.text_input("Owners", key=f"owners_{key}", placeholder="Email addresses, with commas")
    country = st.text_input("Holidays of", key=f"country_{key}", placeholder="US, DE, GB-SCT…", width=150)
    sensitive = st.multiselect("Sensitive columns", columns, key=f"sensitive_{key}", placeholder="Masked for viewers")
    stated = {"owner": owners.replace(",", " ").replace(";", " ").split(), "calendar": country.strip()}
    whole = [Suggestion(None, name, value, "") for name, value in stated.items() if value]
    return whole + [Suggestion(name, "sensitive", True, "") for name in sensitive]


def preview_rules(upload: Upload, contract: Contract) -> None:
    if (key := ("check", contract.text)) not in upload.worked_out:
        with st.spinner("Trying the rules"):
            upload.worked_out[key] = workspace.check(upload.path, contract)
    show_flagged(upload.worked_out[key])


def new_dataset(upload: Upload) -> None:
    with step(1, "How it was read"):
        reading = st.container()
        read = read_settings(upload.id)
        preview = upload.preview(workspace, {"read": read}, suggest=True)
        with reading:
            show_reading(preview)
    with step(2, "Rules"):
        show(
            tag(
                "p.muted",
                "Learned from the file. Untick any that need not always hold, change a value, or add your own.",
            )
        )
        rules = chosen_rules(preview, f"{upload.id}_{read}")
        flagged = st.container()
    with step(3, "Scan"):
        with st.container(horizontal=True):
            name = st.text_input("Dataset name", preview.dataset, key=f"name_{upload.id}").strip()
            rules = [*settings(list(preview.columns), upload.id), *rules]
        contract = workspace.draft_contract(name, contract_text(name, rules, ReadSettings(**read)))
        with flagged:
            preview_rules(upload, contract)
        when = timing(preview, [], datetime.now(UTC).date(), upload.id)
        if name in datasets:
            notice(
                f"There is a dataset named {name}. Choose it above to add this file to it, or give another name.",
                "warn",
            )
        if st.button("Scan", icon=":material/radar:", type="primary", disabled=name in datasets or not name):
            scan(workspace, upload, name, contract=contract, **when or {})


def next_batch(upload: Upload, dataset: str) -> None:
    contract = workspace.contract(dataset)
    with step(1, "How it was read"):
        show_reading(preview := upload.preview(workspace, contract, suggest=False))
    with step(2, "Scan"):
        stored = list(workspace.batch_times(dataset).values())
        when = timing(preview, stored, datetime.now(contract.zone).date(), upload.id)
        if st.button("Scan", icon=":material/radar:", type="primary", disabled=when is None):
            scan(workspace, upload, dataset, **when or {})


workspace = start_page("Add data")
if workspace.user.role != "admin":
    empty_state("lock", "Only an admin may add data", "Ask one to upload the file, or to change your role.")
    st.stop()
if "scanned" in st.session_state:
    show_scanned(st.session_state["scanned"])
    st.stop()

st.title("Add data", anchor=False)
datasets = workspace.datasets()
with st.container(horizontal=True):
    file = st.file_uploader("A CSV, Excel, Parquet or JSON file")
    dataset = choice("Add it to", "dataset", datasets, placeholder="A new dataset", width=280) if datasets else None
if file is None:
    st.session_state.pop("upload", None)
    advice = "You will see how it was read, and the rules that it suggests. Nothing is stored until you scan it."
    empty_state("upload_file", "Choose a file", "Nothing is stored until you scan it." if dataset else advice)
elif dataset:
    next_batch(kept(file), dataset)
else:
    new_dataset(kept(file))

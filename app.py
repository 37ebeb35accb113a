"""The dashboard: `streamlit run app.py`, or `winnow ui`."""

from importlib import import_module

import streamlit as st

from core import WinnowError
from pages.parts.markup import ASSETS, notice

PAGES = (
    ("overview", "Overview", "space_dashboard"),
    ("review", "Review", "fact_check"),
    ("trends", "Trends", "monitoring"),
    ("datasets", "Datasets", "database"),
    ("quarantine", "Quarantine", "inventory_2"),
    ("history", "History", "history"),
    ("retrain", "Retrain", "model_training"),
    ("upload", "Add data", "upload_file"),
    ("sources", "Sources", "cable"),
)

# Loaded as the server starts, so that no first click waits for them.
for module in ("altair", "core.pipeline.status", "core.detectors.monitors.charting", "pages.parts.distributions"):
    import_module(module)


def main() -> None:
    # First, or Streamlit makes a page's icon the favicon, and fetches that from Google.
    st.set_page_config(page_icon=str(ASSETS / "icon.svg"), layout="wide")
    pages = [
        st.Page(f"pages/{name}.py", title=title, icon=f":material/{icon}:", default=name == "overview")
        for name, title, icon in PAGES
    ]
    try:
        st.navigation(pages, position="top").run()
    except WinnowError as error:
        notice(str(error), "bad")


# As an App, so that a deep link to a fresh server goes through the navigation too.
app = st.App(main)

if __name__ == "__main__":  # how Streamlit's AppTest runs it
    main()

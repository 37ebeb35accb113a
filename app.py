"""The dashboard: `streamlit run app.py`, or `winnow ui`."""

from pathlib import Path

import streamlit as st

from core import WinnowError
from pages.parts.markup import notice

PAGES = (
    ("overview", "Overview", "space_dashboard"),
    ("review", "Review", "fact_check"),
    ("trends", "Trends", "monitoring"),
    ("datasets", "Datasets", "database"),
    ("quarantine", "Quarantine", "inventory_2"),
    ("history", "History", "history"),
    ("retrain", "Retrain", "model_training"),
    ("upload", "Add data", "upload_file"),
)


def main() -> None:
    pages = [
        # A page's `icon` would also become the favicon, which Streamlit fetches from Google.
        st.Page(f"pages/{name}.py", title=f":material/{icon}: {title}", default=name == "overview")
        for name, title, icon in PAGES
        if Path(__file__).with_name("pages").joinpath(f"{name}.py").exists()
    ]
    try:
        st.navigation(pages, position="top").run()
    except WinnowError as error:
        notice(str(error), "bad")


# As an App, so that a deep link to a fresh server goes through the navigation too.
app = st.App(main)

if __name__ == "__main__":  # how Streamlit's AppTest runs it
    main()

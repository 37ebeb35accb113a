"""What every page does first."""

from pathlib import Path

import streamlit as st

from core import Workspace
from core.workspace.base import default_folder

from .signin import account_menu, signed_in_user

ASSETS = Path(__file__).with_name("assets")


def start_page(title: str) -> Workspace:
    """Sets the page up and checks who is there. It returns only for someone who may look."""
    st.set_page_config(page_title=f"{title} · Winnow", page_icon=str(ASSETS / "icon.svg"), layout="wide")
    st.logo(str(ASSETS / "logo.svg"), size="large")
    st.html(ASSETS / "style.css")
    workspace = Workspace(default_folder(), signed_in_user(default_folder()))
    account_menu(workspace.user)
    return workspace

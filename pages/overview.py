"""What needs me today, and is the data fit to use?"""

import streamlit as st

from pages.parts.markup import show, table
from pages.parts.page import start_page

workspace = start_page("Overview")
st.title("Overview")
show(table(["Dataset", "Open cards"], [(one.dataset, one.open_cards) for one in workspace.status()]))

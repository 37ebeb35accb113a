"""Winnow's library. It never imports Streamlit."""

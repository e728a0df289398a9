"""The dashboard: Streamlit over the published tables."""

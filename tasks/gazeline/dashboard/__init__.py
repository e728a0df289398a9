"""The dashboard: Streamlit and Plotly over the published tables."""

"""The dashboard: a Flask application over the published tables."""

"""Scripts that set up, run and rebuild parts of the project."""

"""Derive the word lists in `gazeline/terms/words`. Their README gives the command and the terms."""

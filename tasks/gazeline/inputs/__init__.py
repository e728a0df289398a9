"""Readers of the files that people give us, local or on S3."""

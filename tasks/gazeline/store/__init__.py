"""Tables, files and runs, in a folder or on S3."""

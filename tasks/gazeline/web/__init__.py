"""Web pages: finding them, loading them safely, and ranking what is on them."""

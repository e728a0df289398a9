"""Load a page in Chromium, and take its screenshots and elements."""

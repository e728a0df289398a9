"""One file for each view. Each has a function `show`, which takes the store."""

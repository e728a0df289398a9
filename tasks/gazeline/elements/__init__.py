"""Rank a page's elements, match them between captures, and watch them."""

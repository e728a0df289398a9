"""Addresses, and the connections that may be made to them."""

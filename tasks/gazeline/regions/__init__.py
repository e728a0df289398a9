"""Boxes on a stimulus. Nothing here knows what a box stands for."""

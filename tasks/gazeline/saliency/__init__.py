"""Saliency models: an RGB array in, a map of predicted attention out."""

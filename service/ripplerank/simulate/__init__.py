"""Synthetic streams with a known answer."""

"""Abstracts, overviews and the sidecars that hold them."""

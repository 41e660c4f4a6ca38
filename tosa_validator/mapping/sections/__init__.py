"""Mappings that cover several operators. `planning.py` says which there are."""

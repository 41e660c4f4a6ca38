"""Mappings that cover several operators at once."""

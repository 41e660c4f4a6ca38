"""What mappings build a graph with. `builder.Builder` is the whole, in three layers."""

"""Stage 4: puts tables, constraints and the ledger together, and finds the gaps between them."""

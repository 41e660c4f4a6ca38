"""The cells of the recurrent operators, and their unrolling over time."""

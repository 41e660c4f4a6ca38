"""The result of a check, and the formats that it is shown and stored in."""

"""One run from a source to a report, and what is built on it."""

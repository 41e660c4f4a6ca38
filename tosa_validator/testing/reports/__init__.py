"""The report on a back end, as text, JSON, JUnit and HTML."""

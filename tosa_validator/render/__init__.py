"""Reports as text, JSON, SARIF, JUnit XML and HTML: a module for each, which returns a string and prints nothing."""

"""Testing a back end: running it on the cases of a suite, judging what it gives, and shrinking what fails."""

"""One function for each TOSA operator, in a module for each chapter of the specification."""

"""`compile`: has Vela compile a model by several routes, runs the results, and keeps the best that agrees."""

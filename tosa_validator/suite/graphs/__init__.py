"""Graphs of several operators, in the shapes that networks have and that compilers fuse."""

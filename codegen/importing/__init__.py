"""Stage 1: reads a checkout of Arm's specification."""

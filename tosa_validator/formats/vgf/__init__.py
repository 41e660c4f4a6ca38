"""Arm's .vgf files, and the SPIR-V graph modules that they hold."""

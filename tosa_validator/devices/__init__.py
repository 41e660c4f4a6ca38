"""Devices: a TOSA target with limits on top of it, which may be the user's own."""

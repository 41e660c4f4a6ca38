"""The constraint language: reads its files and compiles them to Python. It needs only the standard library.

The generator uses it for spec/, and the validator for a user's device file. It imports nothing that is generated.
"""

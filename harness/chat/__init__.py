"""A scripted model, and the safety rules for a supervisor that talks to it.

The tool_calls kata and the judge share this package. The judge imports it from an installed
wheel, beside a user's own modules, so its imports are relative. It never reads specialists.py.
"""

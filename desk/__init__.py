"""A support desk built from the katas. This package connects them, and their files do the work."""

"""Course sites: their downloads, rosters and imports. This package knows nothing of grading."""

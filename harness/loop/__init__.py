"""Kata 1's checks. They stand here, so that the top folder has only what a learner opens."""

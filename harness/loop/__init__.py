"""The judge of a supervisor loop: a scenario is played, and rules read what was observed."""

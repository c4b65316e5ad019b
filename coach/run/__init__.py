"""Runs a kata's checks in a child process."""

"""The katas, assembled into a support desk. This is wiring: the logic is in the katas' files."""

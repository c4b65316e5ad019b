"""The parts from which the katas' players are built."""

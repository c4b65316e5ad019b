"""The learner's commands: progress, check, watch, hint, replay and reset."""

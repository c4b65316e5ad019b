"""The optional `coach` command. It runs the course in child processes and never imports it."""

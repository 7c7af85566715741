"""The commands that start a program. They load Django only to keep a run, so that they start quickly."""

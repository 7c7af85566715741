"""Runs of a real program: keeping them, the crashes that they teach, and editing steps by their output."""

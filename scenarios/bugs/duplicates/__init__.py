"""Bugs that are duplicates of another: marking them, and what their original gains."""

"""Runs, builds, branches, sign-offs and reviews."""

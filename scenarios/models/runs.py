"""Builds, runs and sign-offs."""

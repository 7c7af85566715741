"""Comparing a suite with its merge base, and telling Gitea what came of it."""

"""Builds as commits: their order on each tracked branch, and what that means for each bug."""

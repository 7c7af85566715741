"""The tables of issues, comments and pull requests."""

"""Gitea: the client, the issue sync, comments and commit statuses."""

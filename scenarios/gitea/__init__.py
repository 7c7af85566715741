"""Talking to Gitea, and the rules of the sync. Nothing here touches the database."""

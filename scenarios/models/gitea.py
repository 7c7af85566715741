"""Links to Gitea issues."""

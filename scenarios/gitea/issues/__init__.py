"""What passes between a bug and its issue besides the status: comments, assignees and links back."""

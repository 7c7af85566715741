"""The API for issues and their links."""

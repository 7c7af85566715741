"""The API for reading, searching and editing bugs."""

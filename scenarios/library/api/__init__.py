"""The API for reading and editing scenarios."""

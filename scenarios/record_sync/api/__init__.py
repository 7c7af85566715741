"""The API for importing and exporting records."""

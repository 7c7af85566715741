"""Bug records as plain values, read from and written to Markdown and buglog.json. No Django."""

"""Bug records in the database: editing, bulk edits, the timeline, duplicates and search."""

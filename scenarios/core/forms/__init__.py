"""What every form relies on: it is done once, loses no typing, and acts on what was shown."""

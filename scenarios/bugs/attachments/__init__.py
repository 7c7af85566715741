"""Files on a bug's timeline: screenshots, logs and replay files."""

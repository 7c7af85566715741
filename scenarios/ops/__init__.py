"""Operating an installation: set-up, backups, pruning and the background worker."""

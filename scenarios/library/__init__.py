"""Stored scenarios: saving, editing, versions, snapshots, and syncing with their files."""

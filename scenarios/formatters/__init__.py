"""Snapshot to lines: the one place where a value becomes text. Plain Python."""

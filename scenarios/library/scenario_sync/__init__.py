"""Scenarios whose files live in git, and are edited here too."""

"""Browsing and editing scenarios."""

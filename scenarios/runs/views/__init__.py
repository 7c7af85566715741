"""Judging captures, reviewing runs, signing off, and the builds."""

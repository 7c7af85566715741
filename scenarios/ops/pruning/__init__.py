"""Dropping old results that nothing rests on."""

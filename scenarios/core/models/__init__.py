"""The tables of accounts and forms, and helpers for all tables."""

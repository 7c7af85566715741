"""Django's PostgreSQL engine, with one writer at a time."""

"""`xceweb runner`: it asks a server for jobs, and does each in a process of its own."""

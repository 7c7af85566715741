"""The inbox, and what other pages show of it."""

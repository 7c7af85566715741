"""The pages of the sync, and the panels that other pages show of it."""

"""The API of jobs and consoles, and what runners call."""

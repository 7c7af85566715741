"""The API for runs, builds and sign-offs."""

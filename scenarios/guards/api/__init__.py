"""The API for unit tests' results and bugs' guards."""

"""The API as the command line uses it with --server. Plain Python."""

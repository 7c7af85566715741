"""The client's side of moving records with `--server`."""

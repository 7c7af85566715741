"""The folder's side of `sync_scenarios`."""

"""Files and captures to snapshots. Plain Python."""

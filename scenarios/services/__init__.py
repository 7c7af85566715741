"""Every state change, one function each, and the reads that they share."""

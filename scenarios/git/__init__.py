"""The questions that we ask of a checkout. Git is only read, but for the spare work tree of `bisecting`."""

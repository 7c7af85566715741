"""The questions that we ask of a checkout. Git is only ever read."""

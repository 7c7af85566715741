"""A scenario and a capture in, verdicts and a diagnosis out. Plain Python."""

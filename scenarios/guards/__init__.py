"""Guards: the unit tests and scenarios that keep a bug fixed, their results, and the evidence that they add up to."""

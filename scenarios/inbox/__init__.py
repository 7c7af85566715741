"""Each person's inbox: what the timeline means to them, and the mail that repeats it."""

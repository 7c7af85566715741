"""Runners, their jobs and the console. The server only keeps the queue: a runner starts every program."""

"""The pages of runners, jobs and the console."""

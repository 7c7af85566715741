"""A program and steps in; each step's output, and how the program ended, out. Plain Python."""

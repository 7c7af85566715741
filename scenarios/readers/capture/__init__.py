"""Reading a capture: the text that a build printed at its prompt."""

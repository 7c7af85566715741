"""The tables of scenarios and their clusters."""

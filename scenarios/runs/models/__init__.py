"""The tables of runs, builds and commits."""

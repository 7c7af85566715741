"""Propose to git: a pull request with a scenario that was made or edited here."""

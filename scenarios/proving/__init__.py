"""Building other commits of a checkout, to find what broke a scenario or to show that a guard catches its bug."""

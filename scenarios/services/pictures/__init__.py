"""The figures behind the home page's pictures."""

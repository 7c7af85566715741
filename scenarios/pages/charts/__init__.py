"""The figures behind the home page's charts."""

"""The site: settings, URLs, WSGI, the command line and sign-in."""

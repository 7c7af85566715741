#!/usr/bin/env python
"""The same as the `xceweb` command."""

from xceweb.cli import main

if __name__ == "__main__":
    main()

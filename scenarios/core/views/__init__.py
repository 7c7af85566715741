"""Access rules, error pages, accounts, and what every page and form gets."""

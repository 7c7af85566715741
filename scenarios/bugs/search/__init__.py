"""Finding bugs: the query syntax, and a full-text index for each database engine."""

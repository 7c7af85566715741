"""Going through the differences of a build, and accepting them."""

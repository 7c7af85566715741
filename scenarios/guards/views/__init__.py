"""Unit tests on a build, and guards on a bug."""

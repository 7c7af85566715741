"""JUnit XML, as meson, pytest, ctest and gotestsum write it."""

from scenarios.readers.junit.cases import read_junit, read_uploads

__all__ = ["read_junit", "read_uploads"]

"""JUnit XML, as meson, pytest, ctest and gotestsum write it."""

from scenarios.readers.junit.cases import read_junit

__all__ = ["read_junit"]

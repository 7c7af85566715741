"""The reports that unit tests write: meson's testlog.json, and JUnit XML from meson, pytest, ctest and others."""

from scenarios.readers.unit_reports.reports import Report, read_reports, read_uploads

__all__ = ["Report", "read_reports", "read_uploads"]

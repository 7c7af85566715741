"""The bug list, and the forms that edit bugs."""

"""The shipped society files."""

"""Errors, statuses, files, and what this machine can run."""

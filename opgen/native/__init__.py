"""Compiles generated C for this machine, and calls it through cffi."""

"""Runs C on edge and random cases, and compares its bits with the reference's."""

"""Turns failed cases into findings: shrunk, drawn and saved."""

"""Turns a plan into `{path: text}`, and writes that to a folder."""

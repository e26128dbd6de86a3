"""A whole model, in terms that no file format shapes."""

"""`opgen import`: finds the pools in a model, and writes a project file for them."""

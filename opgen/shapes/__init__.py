"""The shapes of a call's tensors, and its windows."""

"""The one matrix product behind convolutions across channels and linear layers."""

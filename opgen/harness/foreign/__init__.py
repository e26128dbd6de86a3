"""Kernels that opgen did not write: C behind an adapter, Python, and the ExecuTorch runtime."""

import pytest
import torch


@pytest.fixture(autouse=True)
def _one_thread():
    """PyTorch's idle threads spin, which slows the tests that run beside these."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(before)

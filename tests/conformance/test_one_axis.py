import ctypes

import pytest

from opgen.native.shared_library import build_shared

from support import one_axis


def test_the_reference_follows_the_definition():
    """Written again from the manual, by trying each tap in unbounded integers."""
    valid = [row for row in one_axis.rows() if not row[1]]
    assert len(valid) > 10_000 and sum(max(row[0]) >= 2**30 for row in valid) > 1000
    for (size, kernel, stride, dilation, before, after, ceil_mode), _, pooled, windows in valid:
        room = size + before + after - dilation * (kernel - 1) - 1
        count = (room + ceil_mode * (stride - 1)) // stride + 1
        assert pooled == count - (ceil_mode and (count - 1) * stride >= size + before)
        for output, window in enumerate(windows):
            steps = [divmod(at + before - output * stride, dilation) for at in range(size)]
            taps = [at for at, (tap, rest) in enumerate(steps) if 0 <= tap < kernel and not rest]
            assert window == ((taps[0], taps[-1]) if taps else (-1, -1))


@pytest.mark.parametrize(("target", "optimize"), [("portable", "size"), ("native", "speed")])
def test_the_generated_code_follows_the_reference(tmp_path, target, optimize):
    library = ctypes.CDLL(build_shared(*one_axis.program(tmp_path, target, optimize)))
    number = library.first_disagreement()
    assert number == -1, one_axis.rows()[number]

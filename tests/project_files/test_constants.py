"""A layer's file of constants."""

import hashlib
import io
import os
import struct
import tracemalloc
import zipfile
from contextlib import suppress

import numpy as np
import pytest

from opgen.base.errors import ArgumentError
from opgen.schema.constants import encode_constants, read_constants
from opgen.schema.project import read_project

from support.projects import run_cli, write_project

LAYER = {"name": "dw", "op": "quantized_depthwise_conv2d", "dtype": "int8", "shape": [1, 2, 5, 5]}
LAYER["constants"] = "dw.npz"
GOOD = {
    "weight": np.arange(-12, 12, dtype=np.int8).reshape(2, 3, 4),
    "bias": np.arange(4, dtype=np.int32),
    "multiplier": np.full(4, 2**30, np.int32),
    "shift": np.full(4, -3, np.int32),
}


def saved(save=np.savez, **changes):
    content = io.BytesIO()
    save(content, **{name: array for name, array in (GOOD | changes).items() if array is not None})
    return content.getvalue()


def zipped(*members, compression=zipfile.ZIP_DEFLATED):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", compression) as archive:
        for name, data in members:
            archive.writestr(name, data)
    return content.getvalue()


def header(shape):
    content = io.BytesIO()
    facts = {"descr": "|i1", "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(content, facts)
    return content.getvalue()


def vector(*values):
    return np.array(values, np.int32)


def project_with(folder, content, **keys):
    (folder / "dw.npz").write_bytes(content)
    return write_project(folder, layers=[LAYER | keys])


def refusal(project):
    result = run_cli("generate", project, "-o", project.parent / "out")
    assert result.exit_code == 2 and not (project.parent / "out").exists()
    return result.stderr


BAD_FILES = {
    "not an .npz file": b"",
    "damaged, or not": saved()[:-30],
    "Bad CRC-32": saved().replace(GOOD["weight"].tobytes(), bytes(24)),
    "too large: it holds 9,000,000 bytes": bytes(9_000_000),
    "too large: it holds 9,000,001 bytes": zipped(("weight.npy", bytes(9_000_001))),
    "too large: it holds 1,099,511,627,776 bytes": zipped(("weight.npy", header((2**40,)))),
    "has 1 bytes, but its shape needs 5": zipped(("weight.npy", header((5,)) + b"x")),
    "magic string": zipped(("weight.npy", b"some other file")),
    "two arrays called 'bias'": zipped(("bias.npy", header((0,))), ("bias", header((0,)))),
    "compressed in a way": zipped(("weight.npy", b""), compression=zipfile.ZIP_BZIP2),
    "pickled objects": saved(bias=np.array([{}], object)),
    "the array shift is missing": saved(shift=None),
    "did you mean 'weight'": saved(weights=GOOD["weight"], weight=None),
    "weight must be int8, not float32": saved(weight=GOOD["weight"].astype(np.float32)),
    "bias must be int32, and 4294967296 does not fit": saved(bias=np.array([0, 2**32, 0, 0])),
    "weight must be int8, and 244 does not fit": saved(weight=GOOD["weight"].view(np.uint8)),
    "not [2, 2, 3, 4]": saved(weight=np.stack([GOOD["weight"]] * 2)),
    "multiple of the input's 2 channels], not [2, 3, 3]": saved(weight=GOOD["weight"][..., :3]),
    "not [0, 3, 4]": saved(weight=GOOD["weight"][:0]),
    "shift must have shape (4,), not (2,)": saved(shift=vector(0, 0)),
    "bias must have shape (4,), not (1,)": saved(bias=vector(0)),
    "multiplier[2] must be from 0": saved(multiplier=vector(0, 0, -1, 0)),
    "shift[1] must be from -31 to 30, not 31": saved(shift=vector(30, 31, 0, 0)),
    "shift[3] must be from -31 to 30, not -32": saved(shift=vector(0, 0, -31, -32)),
}


@pytest.mark.parametrize("cause", BAD_FILES)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, cause):
    message = refusal(project_with(tmp_path, BAD_FILES[cause]))
    assert "opgen.yaml:10: constants 'dw.npz': " in message and cause in message


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"constants": "other.npz"}, "constants 'other.npz': it cannot be read"),
        ({"constants": "a\0b"}, "it cannot be read"),
        ({"constants": "."}, "it is not a file"),
        ({"constants": os.devnull}, "it is not a file"),
        ({"constants": None}, "needs constants, or else kernel_size"),
        ({"op": "max_pool2d", "kernel_size": 2}, "max_pool2d takes no constants"),
        ({"layout": "nchw"}, "does not take the layout nchw; it takes channels_last"),
        ({"kernel_size": 3}, "takes no kernel_size: its weight gives that"),
        ({"ceil_mode": True}, "takes no ceil_mode"),
        ({"in_place": True}, "cannot run in place"),
        ({"padding": -1}, "padding must be at least 0, not -1"),
        ({"shape": [1, 2, 5, 2]}, "the output is empty"),
        ({"shape": [1, 0, 5, 5]}, "every other axis at least 1"),
        ({"input_zero_point": 128}, "input_zero_point must be from -128 to 127"),
    ],
)
def test_a_bad_layer_is_refused_with_its_cause(tmp_path, keys, cause):
    assert cause in refusal(project_with(tmp_path, saved(), **keys))


@pytest.mark.parametrize(
    ("weight", "limit"), [(127, 2**31 - 1 - 1600 * 255 * 127), (-128, 1600 * 255 * 128 - 2**31)]
)
def test_a_live_channels_sum_may_use_all_32_bits_and_no_more(tmp_path, weight, limit):
    def project(bias):
        scale = {"multiplier": vector(0, 0, 0, 2**30 - 2**27), "shift": vector(0, 0, 0, -23)}
        weights = np.full((40, 40, 4), weight, np.int8)
        content = saved(weight=weights, bias=vector(0, 0, 0, bias), **scale)
        return project_with(tmp_path, content, input_zero_point=-128, padding=20)

    assert read_project(project(limit)).layers[0].constants["bias"][3] == limit
    assert "channel 3 could overflow" in refusal(project(limit + np.sign(weight)))


def test_a_bomb_that_understates_its_size_is_not_unpacked(tmp_path):
    size = 30_000_000
    content = zipped(("weight.npy", bytes(size)))
    project = project_with(tmp_path, content.replace(struct.pack("<I", size), struct.pack("<I", 9)))
    tracemalloc.start()
    try:
        with pytest.raises(ValueError, match="damaged"):
            read_constants(project.with_name("dw.npz"))
        assert tracemalloc.get_traced_memory()[1] < size / 20
    finally:
        tracemalloc.stop()


def test_no_damage_to_the_zip_directory_loses_the_bias(tmp_path):
    content, path = io.BytesIO(), tmp_path / "dw.npz"
    np.savez(content, shift=GOOD["shift"], bias=GOOD["bias"])
    whole = content.getvalue()
    for at in range(whole.index(b"PK\1\2"), len(whole)):
        path.write_bytes(whole[:at] + bytes([whole[at] ^ 0x40]) + whole[at + 1 :])
        with suppress(ArgumentError):
            assert len(read_constants(path)) == 2, at


def test_every_way_that_numpy_saves_gives_the_same_layer(tmp_path):
    odd = {"weight": np.asfortranarray(GOOD["weight"]), "bias": GOOD["bias"].astype(">i4")}
    for content in (
        saved(),
        saved(np.savez_compressed),
        saved(**odd),
        encode_constants(GOOD | odd),
    ):
        (layer,) = read_project(project_with(tmp_path, content)).layers
        assert {k: v.tobytes() for k, v in layer.constants.items()} == {
            k: v.tobytes() for k, v in GOOD.items()
        }
        assert (layer.geometry.shape("pooled"), layer.variant.layout) == (
            (1, 4, 4, 3),
            "channels_last",
        )
    (layer,) = read_project(project_with(tmp_path, saved(bias=None))).layers
    assert layer.constants["bias"].tolist() == [0] * 4


@pytest.mark.parametrize(
    "changes",
    [
        {name: array.tolist() for name, array in GOOD.items()},
        {name: array[None] for name, array in GOOD.items()},
        {"multiplier": 2**30, "shift": [-3], "bias": GOOD["bias"].astype(np.uint64)},
    ],
    ids=["int64", "a leading axis", "one multiplier"],
)
def test_other_types_and_shapes_of_the_same_values_give_the_same_c(tmp_path, changes):
    generate = "generate", project_with(tmp_path, saved()), "-o", tmp_path / "out"
    assert run_cli(*generate).exit_code == 0
    project_with(tmp_path, saved(**changes))
    assert run_cli(*generate, "--check").exit_code == 0


def test_written_constants_always_have_the_same_bytes():
    content = encode_constants(dict(reversed(GOOD.items())))
    assert hashlib.sha256(content).hexdigest()[:16] == "9b1c897bf40c0361"
    assert np.load(io.BytesIO(content))["weight"].tolist() == GOOD["weight"].tolist()


@pytest.mark.parametrize("name", GOOD)
def test_check_notices_changed_constants(tmp_path, name):
    generate = "generate", project_with(tmp_path, saved()), "-o", tmp_path / "out"
    assert run_cli(*generate).exit_code == 0
    project_with(tmp_path, saved(np.savez_compressed))
    assert run_cli(*generate, "--check").exit_code == 0
    project_with(tmp_path, saved(**{name: GOOD[name] + 1}))
    assert run_cli(*generate, "--check").exit_code == 1

"""A layer's constants: their .npz file, and the values that they may have."""

import io
import math
import stat
import zipfile
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from opgen.base.errors import ArgumentError, unknown
from opgen.schema.arguments import check_tensor
from opgen.schema.operators import Operator, Variant
from opgen.schema.scalars import Scalars
from opgen.shapes.extents import Extents

Constants = Mapping[str, NDArray[Any]]

MAX_FILE_BYTES = 8 * 2**20

# Only these are unpacked a bounded piece at a time. NumPy writes no other.
_COMPRESSIONS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)


def encode_constants(constants: Constants) -> bytes:
    """An .npz file that has the same bytes on every machine, and at any time."""
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, array in sorted(constants.items()):
            member = zipfile.ZipInfo(f"{name}.npy")
            member.create_system = 0
            with archive.open(member, "w") as stream:
                little_endian = np.ascontiguousarray(array, array.dtype.newbyteorder("<"))
                npy.write_array(stream, little_endian, version=(1, 0), allow_pickle=False)
    return content.getvalue()


def read_constants(path: Path) -> Constants:
    """Trusts no size that the file claims, and unpickles nothing."""
    try:
        facts = path.stat()
        if not stat.S_ISREG(facts.st_mode):
            raise ArgumentError("it is not a file")
        _check_size(facts.st_size)
        content = path.read_bytes()
    except ArgumentError:
        raise
    except (OSError, ValueError) as error:
        raise ArgumentError(f"it cannot be read: {getattr(error, 'strerror', error)}") from None
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            return _unpack(archive)
    except ArgumentError:
        raise
    except Exception as error:  # Damage can make zipfile, zlib and NumPy raise almost anything.
        cause = str(error)[:200] or type(error).__name__
        raise ArgumentError(f"it is damaged, or not an .npz file: {cause}") from None


def tidy_constants(variant: Variant, saved: Constants) -> Constants:
    """A file's arrays in the operator's own types and shapes, where that changes no value."""
    operator, arrays = variant.operator, dict(saved)
    _check_keys(operator, saved)
    for tensor in (each for each in operator.constants if each.name in saved):
        array, wanted = arrays[tensor.name], variant.dtype_of(tensor).numpy
        if array.dtype != wanted and array.dtype.kind in "iu" and wanted.kind in "iu":
            if (lost := array[array.astype(wanted) != array]).size:
                raise ArgumentError(f"{tensor.name} must be {wanted}, and {lost[0]} does not fit")
            arrays[tensor.name] = array.astype(wanted)
    return operator.tidy_constants(arrays)


def resolve_constants(
    variant: Variant, extents: Extents, scalars: Scalars, given: Constants
) -> Constants:
    """Checked copies that cannot be changed. Zeros stand for an optional one that is absent."""
    _check_keys(variant.operator, given)
    constants = {}
    for tensor in variant.operator.constants:
        dtype = variant.dtype_of(tensor).numpy
        if (array := given.get(tensor.name)) is None:
            array = np.zeros(extents.shape(tensor.plane), dtype)
        check_tensor(variant, extents, tensor, array)
        constants[tensor.name] = np.array(array, dtype, order="C")
        constants[tensor.name].flags.writeable = False
    variant.operator.check_constants(constants, scalars, compiled_in=True)
    return constants


def _check_keys(operator: Operator, keys: Collection[str]) -> None:
    names = [tensor.name for tensor in operator.constants]
    for key in keys:
        if key not in names:
            raise ArgumentError(unknown("array", key, names))
    for tensor in operator.constants:
        if tensor.name not in keys and not tensor.is_optional:
            raise ArgumentError(f"the array {tensor.name} is missing")


def _check_size(size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise ArgumentError(
            f"it is too large: it holds {size:,} bytes, and the limit is {MAX_FILE_BYTES:,}"
        )


def _unpack(archive: zipfile.ZipFile) -> Constants:
    _check_size(sum(member.file_size for member in archive.infolist()))
    arrays = {}
    for member in archive.infolist():
        name = member.filename.removesuffix(".npy")
        if name in arrays:
            raise ArgumentError(f"it has two arrays called {name[:80]!r}")
        if member.compress_type not in _COMPRESSIONS:
            raise ArgumentError(f"{name[:80]!r} is compressed in a way that NumPy does not write")
        # A comment with a damaged length swallows the later entries, and a lost bias is no error.
        if member.comment:
            raise ValueError(f"{name[:80]!r} has a comment, which NumPy does not write")
        with archive.open(member) as stream:
            arrays[name] = _array(name[:80], stream.read(member.file_size))
    return arrays


def _array(name: str, content: bytes) -> NDArray[Any]:
    stream = io.BytesIO(content)
    is_first_version = npy.read_magic(stream) == (1, 0)
    read_header = npy.read_array_header_1_0 if is_first_version else npy.read_array_header_2_0
    shape, is_fortran, dtype = read_header(stream)
    if dtype.hasobject:
        raise ArgumentError(f"{name!r} holds pickled objects, which are never read")
    data, size = stream.read(), math.prod(shape) * dtype.itemsize
    _check_size(size)
    if len(data) != size:
        raise ValueError(f"{name!r} has {len(data):,} bytes, but its shape needs {size:,}")
    return np.frombuffer(data, dtype).reshape(shape, order="F" if is_fortran else "C")

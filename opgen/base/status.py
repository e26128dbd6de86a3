"""The statuses that generated C returns."""

from enum import IntEnum


class Status(IntEnum):
    """Compiled programs hold these numbers: add new ones at the end."""

    OK = 0
    NULL_POINTER = 1
    BAD_SHAPE = 2
    BAD_KERNEL_SIZE = 3
    BAD_STRIDE = 4
    BAD_DILATION = 5
    BAD_PADDING = 6
    EMPTY_OUTPUT = 7
    TOO_LARGE = 8
    INDEX_TOO_NARROW = 9
    BAD_INDEX = 10
    BAD_RANGE = 11
    BAD_PART = 12
    BAD_ARGUMENT = 13
    BAD_DIVISOR = 14
    BAD_MULTIPLIER = 15
    BAD_SHIFT = 16
    BAD_ZERO_POINT = 17

    @property
    def message(self) -> str:
        return _MESSAGES[self]


_MESSAGES = {
    Status.OK: "ok",
    Status.NULL_POINTER: "a pointer is null",
    Status.BAD_SHAPE: "batch is negative, or channels or a size is below 1",
    Status.BAD_KERNEL_SIZE: "kernel_size is below 1",
    Status.BAD_STRIDE: "stride is below 1",
    Status.BAD_DILATION: "dilation is below 1, or above 1 in an average",
    Status.BAD_PADDING: "padding is negative, or not below the window's span",
    Status.EMPTY_OUTPUT: "the window is larger than the padded input",
    Status.TOO_LARGE: "a window, a padded axis or a tensor is too large",
    Status.INDEX_TOO_NARROW: "the window or plane is too large for the index format",
    Status.BAD_INDEX: "an index lies outside its plane",
    Status.BAD_RANGE: "a range's minimum is above its maximum",
    Status.BAD_PART: "part is not in the range 0 to parts - 1",
    Status.BAD_ARGUMENT: "an argument is not valid",
    Status.BAD_DIVISOR: "divisor_override is 0",
    Status.BAD_MULTIPLIER: "a multiplier is negative",
    Status.BAD_SHIFT: "a shift is not in the range -31 to 30",
    Status.BAD_ZERO_POINT: "a zero point is not a value of the tensor's type",
}

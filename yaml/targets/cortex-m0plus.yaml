name: cortex-m0plus
summary: Arm Cortex-M0+.
architecture: armv6m
flags: [-mcpu=cortex-m0plus, -mthumb]
pointer_bits: 32
native_floats: []
board: mps2-an385-aligned

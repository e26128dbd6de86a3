name: cortex-m3
summary: Arm Cortex-M3.
architecture: armv7m
flags: [-mcpu=cortex-m3, -mthumb]
pointer_bits: 32
native_floats: []
in_order: true
unroll_taps: 16
board: mps2-an385

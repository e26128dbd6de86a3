name: cortex-m0
summary: Arm Cortex-M0.
architecture: armv6m
flags: [-mcpu=cortex-m0, -mthumb]
pointer_bits: 32
native_floats: []
in_order: true
divides: false
offset_registers: 4
unroll_taps: 16
board: mps2-an385-aligned

name: cortex-m23
summary: Arm Cortex-M23.
architecture: armv8m.base
flags: [-mcpu=cortex-m23, -mthumb]
pointer_bits: 32
native_floats: []
in_order: true
offset_registers: 4
unroll_taps: 16
board: mps2-an505-aligned

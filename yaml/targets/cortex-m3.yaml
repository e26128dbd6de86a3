name: cortex-m3
summary: Arm Cortex-M3.
architecture: armv7m
flags: [-mcpu=cortex-m3, -mthumb]
pointer_bits: 32
native_floats: []
capabilities: [small_stack, register_scalars, costly_loops, costly_loads, no_cache]
unroll_taps: 16
products: {registers: 14, byte_reach: 4095, accumulates: true}
sums:
  template: primitives/scalar/sums.h.j2
  lanes: {int8: 4, uint8: 4}
  in_words: true
  vectors: 2
  largest_offset: 4095
costs: thumb2
board: mps2-an385

name: cortex-m0
summary: Arm Cortex-M0.
architecture: armv6m
flags: [-mcpu=cortex-m0, -mthumb]
pointer_bits: 32
native_floats: []
capabilities: [small_stack, register_scalars, costly_loops, costly_loads, no_cache]
divides: false
offset_registers: 4
unroll_taps: 16
products: {registers: 12, byte_reach: 255, high_word: false}
sums:
  template: primitives/scalar/sums.h.j2
  lanes: {int8: 4, uint8: 4}
  in_words: true
  vectors: 2
  largest_offset: 124
costs: thumb1
board: mps2-an385-aligned

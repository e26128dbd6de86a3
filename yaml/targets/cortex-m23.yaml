name: cortex-m23
summary: Arm Cortex-M23.
architecture: armv8m.base
flags: [-mcpu=cortex-m23, -mthumb]
pointer_bits: 32
native_floats: []
capabilities: [small_stack, register_scalars, costly_loops, costly_loads, no_cache]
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
board: mps2-an505-aligned

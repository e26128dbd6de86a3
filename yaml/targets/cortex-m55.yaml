name: cortex-m55
summary: Arm Cortex-M55, with Helium.
architecture: armv8.1m.main
flags: [-mcpu=cortex-m55, -mthumb, -mfloat-abi=hard]
pointer_bits: 32
native_floats: [float32, float64]
capabilities: [small_stack, register_scalars, costly_loops, costly_loads, no_cache]
unroll_taps: 16
vectors:
  template: primitives/helium/vectors.h.j2
  neighbours: primitives/helium/neighbours.j2
  gathers: primitives/helium/gathers.h.j2
  bytes: 16
  largest_offset: 127
  dtypes: [float16, bfloat16, float32, int8, uint8, int16, int32]
products: {instructions: helium, registers: 14, byte_reach: 4095}
sums:
  template: primitives/helium/sums.h.j2
  lanes: {int8: 8, uint8: 8, int16: 4}
  loads_pairs: true
  gathers: true
  vectors: 4
  largest_offset: 127
costs: helium
board: mps3-an547

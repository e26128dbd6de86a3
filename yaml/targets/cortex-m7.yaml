name: cortex-m7
summary: Arm Cortex-M7, with DSP instructions and an FPU.
architecture: armv7em
flags: [-mcpu=cortex-m7, -mthumb, -mfloat-abi=hard, -mfpu=fpv5-sp-d16]
pointer_bits: 32
native_floats: [float32]
capabilities: [small_stack, register_scalars, costly_loops, costly_loads, no_cache]
unroll_taps: 16
vectors:
  template: primitives/dsp/vectors.h.j2
  neighbours: primitives/dsp/neighbours.j2
  bytes: 4
  dtypes: [int8, uint8, int16]
products: {instructions: dsp, registers: 14, byte_reach: 4095}
sums:
  template: primitives/dsp/sums.h.j2
  lanes: {int8: 4, uint8: 4, int16: 2}
  adds_pairs: true
  vectors: 2
  largest_offset: 2047
costs: dsp
board: mps2-an500

name: rv32imc
summary: 32-bit RISC-V, with multiplication and compressed instructions.
architecture: riscv32
flags: [-march=rv32imc, -mabi=ilp32]
pointer_bits: 32
native_floats: []
capabilities: [small_stack, register_scalars, costly_loops, costly_loads, no_cache]
unroll_taps: 16
products: {registers: 26, byte_reach: 2047}
sums:
  template: primitives/scalar/sums.h.j2
  lanes: {int8: 4, uint8: 4}
  in_words: true
  vectors: 2
  largest_offset: 2047
costs: rv32
board: virt-rv32

# What gcc makes of the usual steps of a loop, in instructions. A layer's estimate counts these steps
# in its plan. They were fitted together to `opgen bench` on public and random models, so each also
# takes up a little of what the counts leave out. A target names its row.
#
#   instruction_bytes  The flash of a counted instruction, in bytes.
#   call               A call, with its arguments and the registers that it saves.
#   turn               A loop's count, branch and pointers.
#   move               Copying one register's worth of bytes.
#   memcpy             Each aligned byte in the C library's.
#   product            A multiply-add in a tile of the matrix product that is written in C.
#   window_product     One of a depthwise layer that loops over its taps, for each register of channels.
#   shared_product     The same, where those channels have one input.
#   tile_growth        The instructions of a depthwise tile, for each that its search counted.
#   line               Requantizing a sum with constants that were fitted to it.
#   requantize         The same with TFLite's own, for each register of channels.
#   tap                Pooling one register of inputs.
#   average            Dividing a sum.
#   element            Loading, combining and storing an element of an elementwise layer, for each input.
#   wide_product       The high word of a product.
#   float_step         Converting a float, and scaling it.
#   library_bytes      The C library's code for that, in bytes.
#   most_growth        The most by which the bytes of a model's layers in a runtime passed their estimate,
#                      rounded up. It is clang 19's at -O2, which unrolls more loops.
cores:
  dsp: {instruction_bytes: 3.1, call: 12.9, turn: 4.8, move: 2.3, memcpy: 0.71, product: 1.0,
    window_product: 7.4, shared_product: 5.3, tile_growth: 1.0, line: 9.0, requantize: 12.1,
    tap: 3.0, average: 7.5, element: 2.4, wide_product: 3.7, float_step: 8.5, library_bytes: 0,
    most_growth: 1.4}
  helium: {instruction_bytes: 2.6, call: 22, turn: 5.2, move: 2.6, memcpy: 0.88, product: 1.0,
    window_product: 5.8, shared_product: 1.06, tile_growth: 1.03, line: 9.0, requantize: 12.4,
    tap: 2.0, average: 16.6, element: 1.45, wide_product: 3.3, float_step: 2.2, library_bytes: 0,
    most_growth: 1.3}
  thumb1: {instruction_bytes: 1.79, call: 42, turn: 7.6, move: 1.98, memcpy: 0.92, product: 1.68,
    window_product: 10.0, shared_product: 6.5, tile_growth: 1.05, line: 35, requantize: 37,
    tap: 3.5, average: 29, element: 5.1, wide_product: 52, float_step: 457, library_bytes: 1596,
    most_growth: 1.35}
  thumb2: {instruction_bytes: 2.8, call: 16.9, turn: 6.0, move: 2.0, memcpy: 0.63, product: 0.89,
    window_product: 4.1, shared_product: 1.5, tile_growth: 1.13, line: 15.0, requantize: 16.1,
    tap: 3.2, average: 9.0, element: 3.6, wide_product: 3.6, float_step: 193, library_bytes: 1000,
    most_growth: 1.45}
  rv32: {instruction_bytes: 3.0, call: 22, turn: 6.9, move: 1.92, memcpy: 5.8, product: 1.98,
    window_product: 4.5, shared_product: 2.5, tile_growth: 1.04, line: 10.3, requantize: 16.2,
    tap: 1.93, average: 17.5, element: 4.6, wide_product: 4.6, float_step: 194, library_bytes: 2529,
    most_growth: 1.2}

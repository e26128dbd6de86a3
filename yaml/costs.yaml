# What gcc makes of the usual steps of a loop, in instructions. A layer's estimate counts these steps
# in its plan. They are averages, fitted to `opgen bench` on public models. A target names its row.
#
#   instruction_bytes  The size of an instruction, in bytes.
#   call               A call, with its arguments and the registers that it saves.
#   turn               A loop's count, branch and pointers.
#   move               Copying one register's worth of bytes.
#   product            A multiply-add in a tile of the matrix product that is written in C.
#   window_product     One of a depthwise layer that loops over its taps, for each register of channels.
#   tile_growth        The instructions of a depthwise tile, for each that its search counted.
#   line               Requantizing a sum with constants that were fitted to it.
#   requantize         The same with TFLite's own, for each register of channels.
#   tap                Pooling one register of inputs.
#   average            Dividing a sum.
#   element            Loading, combining and storing an element of an elementwise layer, for each input.
#   wide_product       The high word of a product.
#   float_step         Converting a float, and scaling it.
#   library_bytes      The C library's code for that, in bytes.
cores:
  dsp: {instruction_bytes: 2.9, call: 13.0, turn: 4.4, move: 4.2, product: 2.0, window_product: 6.4,
    tile_growth: 0.98, line: 8.0, requantize: 8.7, tap: 2.6, average: 10.4, element: 2.7,
    wide_product: 4.5, float_step: 6.5, library_bytes: 0}
  helium: {instruction_bytes: 2.7, call: 20, turn: 2.2, move: 6.0, product: 2.0, window_product: 4.4,
    tile_growth: 1.03, line: 8.0, requantize: 16.6, tap: 3.8, average: 13.5, element: 2.4,
    wide_product: 6.8, float_step: 2.4, library_bytes: 0}
  thumb1: {instruction_bytes: 1.27, call: 56, turn: 5.4, move: 2.7, product: 1.82, window_product: 7.1,
    tile_growth: 1.03, line: 31, requantize: 24, tap: 2.9, average: 76, element: 6.2, wide_product: 49,
    float_step: 374, library_bytes: 0}
  thumb2: {instruction_bytes: 3.4, call: 14, turn: 3, move: 2, product: 2, window_product: 12,
    tile_growth: 1, line: 8, requantize: 12, tap: 3, average: 10, element: 4, wide_product: 4,
    float_step: 10, library_bytes: 0}
  rv32: {instruction_bytes: 3.4, call: 13.7, turn: 4.6, move: 6.0, product: 2.1, window_product: 3.2,
    tile_growth: 1.03, line: 10.2, requantize: 18.1, tap: 1.89, average: 32, element: 4.4,
    wide_product: 7.4, float_step: 183, library_bytes: 0}

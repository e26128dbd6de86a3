# The instructions of a runtime's own kernels, for each row of costs.yaml. They decide which of a
# model's nodes are worth serving. opgen/plan/stock.py says which kernel a node gets.
#
# Kernels: CMSIS-NN 99f736a6. TFLite Micro 90b983c has the float pools, `reduction` (its MEAN),
#   `quantize`, `dequantize`, `requantize` and `sign_flip`. They were built by gcc 12 at -O2, and for
#   Helium by clang 19 at -O3. A broadcast costs TFLite Micro more than `quantized_add` and
#   `quantized_mul` say.
# Method: each core ran 2,964 calls of random shapes under QEMU. Terms were added one by one, and
#   fitted by non-negative least squares to the relative error. On 1,033 other calls, 95% were
#   within 6% on each core, and all within 23%.
#
# A formula is a sum of terms, each with its instructions. A term is a product of sizes, in which
# `a/4` is a quotient, `a%4` the remainder, and `a^4` the quotient rounded up.
#   call                 1.
#   pixels               The output pixels of one image.
#   channels, outputs    The input and the output channels, in a convolution of one group.
#   taps, window_rows    A window's taps, and its rows.
#   depth                The products for one output.
#   inside, inside_rows  The mean of a window's taps, and of its rows, that lie in the input.
#   outside, later       The other taps; and those inside, less the first.
#   elements, row, rows  A result's elements, those along its last axis, and the quotient.
kernels:
  matrix_product:
    dsp: {call: 154, outputs/2: 80.5, outputs/2 depth: 5.82, pixels outputs: 40,
      pixels outputs/2 depth%4: 5.85, pixels outputs/2 depth%16: 0.609,
      pixels outputs%2 depth: 5.99, pixels/2 outputs/2 depth/4: 23.3, pixels/2 outputs%2: 19.8,
      pixels%2 outputs/2 depth: 4.11}
    helium: {call: 127, pixels: 8.24, pixels outputs: 12.5, pixels outputs depth^16: 2.77,
      pixels%4 outputs: 17, pixels%4 outputs depth^16: 2.33, pixels%4 outputs%4: 30.7}
    thumb1: {call: 171, outputs/2: 90.9, outputs/2 depth: 7.94, pixels outputs: 82.4,
      pixels outputs depth: 6, pixels outputs%2: 29.1, pixels outputs%2 depth: 2, pixels/2: 6.49,
      pixels/2 outputs/2: 61.8, pixels%2 outputs/2 depth: 1.25}
    thumb2: {call: 135, outputs/2: 62.3, outputs/2 depth: 5.97, pixels outputs: 32.1,
      pixels outputs depth: 2.5, pixels outputs%2: 18.4, pixels outputs%2 depth: 3.47,
      pixels/2 outputs/2: 18.7, pixels%2 outputs depth: 1.06}
    rv32: {call: 164, outputs/2: 56.4, outputs/2 depth: 6.92, pixels outputs depth: 4.26,
      pixels outputs%2: 39.4, pixels outputs%2 depth: 3.73, pixels/2 outputs/2: 133,
      pixels%2 outputs: 24.2, pixels%2 outputs/2 depth: 2.73}
  convolution:
    dsp: {call: 337, pixels: 98.4, pixels depth/4: 11.7, pixels outputs: 47,
      pixels outputs depth: 1.63, pixels/2 depth%4: 31.5, pixels/2 outputs%2 depth: 0.625,
      pixels%2 outputs depth: 1.19, pixels taps: 30.4, pixels taps channels%4: 2.08,
      pixels taps channels%16: 0.876, pixels window_rows: 21.2}
    helium: {call: 279, pixels: 52.4, pixels outputs: 12.6, pixels outputs depth^16: 2.74,
      pixels%4 outputs: 16.6, pixels%4 outputs depth^16: 2.28, pixels%4 outputs%4: 37.9,
      pixels taps: 6.25, pixels taps channels^16: 2.95, pixels inside: 7.26, pixels window_rows: 17}
    thumb1: {call: 393, outputs%2 depth: 4.42, pixels: 132, pixels depth: 10, pixels outputs: 103,
      pixels outputs/2 depth: 11.9, pixels/2 outputs%2 depth: 13, pixels%2 outputs depth: 7.13,
      pixels taps: 30.2, pixels taps channels%16: 3.52, pixels window_rows channels^16: 22.7}
    thumb2: {call: 323, pixels: 82.5, pixels depth: 5.75, pixels outputs: 41.9,
      pixels outputs depth: 2.5, pixels/2 outputs%2 depth: 1.85, pixels%2 outputs depth: 2.55,
      pixels taps: 29.7, pixels taps channels%4: 2.07, pixels taps channels%16: 0.829,
      pixels window_rows: 24.4}
    rv32: {call: 382, pixels: 98.2, pixels depth: 9.69, pixels outputs: 35.7,
      pixels outputs depth: 4.25, pixels/2 outputs%2 depth: 2.39, pixels%2 outputs depth: 2.84,
      pixels taps: 15.5, pixels inside channels: 2.38, pixels window_rows: 23.1}
  depthwise_3x3:
    dsp: {call: 185, pixels inside_rows: 20.7, pixels outside: 5.3, pixels outputs: 7.8,
      pixels outputs inside: 6.19, pixels outputs inside_rows: 2.39, pixels outputs/4 outside: 14.3,
      pixels outputs%4: 54.5, pixels outputs^4 inside_rows: 3.67}
    thumb1: {call: 200, pixels: 85.4, pixels outputs: 109, pixels outputs inside: 3.99,
      pixels outputs/4 inside: 95.6, pixels outputs%4 inside_rows: 21.1}
    thumb2: {call: 182, pixels inside_rows: 21.3, pixels outside: 4.88, pixels outputs: 39.4,
      pixels outputs inside: 4.42, pixels outputs inside_rows: 3.2, pixels outputs%4: 17.9,
      pixels outputs%4 inside_rows: 5.68}
    rv32: {taps: 21.3, inside: 5.82, pixels inside_rows: 14.8, pixels outside: 7.31,
      pixels outputs: 37.5, pixels outputs inside: 6.35, pixels outputs inside_rows: 2.31,
      pixels outputs/4 inside: 25.5, pixels outputs%4 inside_rows: 12.8}
  depthwise_buffered:
    dsp: {call: 241, pixels: 75.1, pixels taps: 6.88, pixels inside: 26.1, pixels inside_rows: 24.5,
      pixels outputs: 43.5, pixels outputs taps: 5.55, pixels outputs inside: 2,
      pixels outputs%4 taps: 6.54}
    helium: {call: 239, pixels outputs^4: 25.4, pixels outputs^4 taps: 3.98,
      pixels outputs^16 taps: 2.93, pixels outputs^124: 46.1, pixels outputs^124 taps: 9.51,
      pixels outputs^124 inside: 3.08, pixels outputs^124 inside_rows: 16.1,
      pixels%4 outputs^4: 14.3, pixels%4 outputs^4 taps: 2.75}
  depthwise_by_fours:
    dsp: {call: 217, pixels: 57.2, pixels outputs: 42.7, pixels outputs inside: 3.73,
      pixels outputs inside_rows: 4.62, pixels channels: 44.5}
    helium: {call: 159, pixels: 51.1, pixels outputs: 9.17, pixels outputs inside: 1.73,
      pixels outputs inside_rows: 2.33, pixels channels: 13.3}
    thumb1: {pixels: 102, pixels outputs: 103, pixels outputs inside: 5.96,
      pixels outputs inside_rows: 7.86, pixels channels: 63.3}
    thumb2: {call: 218, pixels: 53, pixels outputs: 41.5, pixels outputs inside: 3.73,
      pixels outputs inside_rows: 4.37, pixels channels: 43.5}
    rv32: {call: 313, pixels: 56.7, pixels outputs: 38.6, pixels outputs inside: 4.48,
      pixels outputs inside_rows: 2.61, pixels channels: 53.1}
  depthwise_general:
    dsp: {call: 197, pixels: 36.3, pixels outputs: 64.3, pixels outputs inside: 12,
      pixels outputs inside_rows: 26.4, pixels channels: 41.2}
    helium: {inside_rows: 57.8, channels taps: 0.869, pixels inside: 3.75, pixels outputs: 62.6,
      pixels outputs inside_rows: 25.5, pixels outputs/4 inside: 2.95, pixels channels: 17.3}
    thumb1: {call: 313, pixels outputs: 145, pixels outputs inside: 27.1,
      pixels outputs inside_rows: 38.4, pixels channels: 47.5}
    thumb2: {call: 207, pixels: 35.8, pixels outputs: 63.2, pixels outputs inside: 12,
      pixels outputs inside_rows: 29.3, pixels channels: 39.8}
    rv32: {call: 264, pixels: 38.5, pixels outputs: 92.8, pixels outputs inside: 14,
      pixels outputs inside_rows: 12.3, pixels channels: 29.8}
  depthwise_dilated:
    dsp: {inside_rows: 169, pixels: 45.3, pixels outputs: 120, pixels outputs inside: 12.5,
      pixels outputs inside_rows: 24.6}
    helium: {inside_rows: 162, pixels outputs: 82.6, pixels outputs inside_rows: 24,
      pixels outputs/4 inside: 7.08, pixels outputs^124: 48.3}
    thumb1: {pixels: 61.2, pixels outputs: 294, pixels outputs inside: 28.5,
      pixels outputs inside_rows: 41}
    thumb2: {inside_rows: 158, pixels: 43.9, pixels outputs: 119, pixels outputs inside: 12.6,
      pixels outputs inside_rows: 27.3}
    rv32: {inside_rows: 206, pixels: 42, pixels outputs: 121, pixels outputs inside: 13.9,
      pixels outputs inside_rows: 14.3}
  max_pool_int8:
    dsp: {call: 129, pixels: 70.9, pixels inside: 12.2, pixels inside_rows: 21.2,
      pixels outputs inside: 7.67, pixels outputs/4: 10.3}
    helium: {call: 95.2, pixels: 29.2, pixels inside: 10.1, pixels inside_rows: 12.8,
      pixels outputs^16 inside: 5.4}
    thumb1: {call: 167, pixels: 114, pixels inside: 9.53, pixels inside_rows: 48.3,
      pixels outputs later: 10.9, pixels outputs/4 inside: 124}
    thumb2: {call: 133, pixels: 71.4, pixels inside: 12.2, pixels inside_rows: 21.4,
      pixels outputs inside: 7.67, pixels outputs/4: 10.4}
    rv32: {call: 155, pixels: 73.3, pixels inside: 4.58, pixels inside_rows: 23.5,
      pixels outputs inside: 7.18, pixels outputs/4 inside: 41.7}
  avg_pool_int8:
    dsp: {call: 126, pixels: 60.7, pixels inside: 10.9, pixels inside_rows: 15.7,
      pixels outputs: 13.1, pixels outputs inside: 6}
    helium: {call: 112, pixels: 48, pixels outputs^16: 105, pixels outputs^16 inside: 15,
      pixels outputs^16 inside_rows: 7.24}
    thumb1: {call: 144, pixels: 46.3, pixels outputs: 102, pixels outputs taps: 10.4,
      pixels outputs inside: 6.16, pixels outputs inside_rows: 14.6}
    thumb2: {call: 121, pixels: 23.3, pixels outputs: 31.9, pixels outputs taps: 8.56,
      pixels outputs inside: 4.36, pixels outputs inside_rows: 8.06}
    rv32: {call: 127, pixels: 27.4, pixels outputs: 24, pixels outputs taps: 6.61,
      pixels outputs inside: 3.33, pixels outputs inside_rows: 5.98}
  max_pool_int16:
    dsp: {call: 159, pixels: 88.2, pixels inside: 10.7, pixels inside_rows: 16.1,
      pixels outputs later: 8.68, pixels outputs/4: 42.8}
    helium: {call: 119, pixels: 47.5, pixels inside: 13, pixels inside_rows: 11.6,
      pixels outputs: 1.77, pixels outputs^8 later: 5.03}
    thumb1: {call: 182, pixels outputs: 23.7, pixels outputs later: 34, pixels outputs%4: 190,
      pixels outputs/4 inside: 151}
    thumb2: {call: 159, pixels: 89.4, pixels inside: 9.62, pixels inside_rows: 17.1,
      pixels outputs later: 8.69, pixels outputs/4: 43.2}
    rv32: {call: 164, pixels: 81.8, pixels outputs: 19.6, pixels outputs inside: 11.4,
      pixels outputs%4 inside_rows: 10.4, pixels outputs/4 later: 50.1}
  avg_pool_int16:
    dsp: {call: 122, pixels: 64, pixels inside: 11.1, pixels inside_rows: 13.9, pixels outputs: 13,
      pixels outputs inside: 6}
    helium: {call: 115, pixels: 54.4, pixels outputs^8: 62.3, pixels outputs^8 inside: 9.01,
      pixels outputs^8 inside_rows: 6.8}
    thumb1: {call: 165, pixels: 70.3, pixels outputs: 147, pixels outputs inside: 6.8,
      pixels outputs inside_rows: 10.3}
    thumb2: {call: 117, pixels: 57.3, pixels outputs: 31.1, pixels outputs inside: 6,
      pixels outputs inside_rows: 8.91}
    rv32: {call: 140, pixels: 51.3, pixels outputs: 23.6, pixels outputs inside: 5,
      pixels outputs inside_rows: 6.92}
  max_pool_float32:
    dsp: {call: 167, pixels: 53.8, pixels outputs: 21.2, pixels outputs inside: 8.98,
      pixels outputs inside_rows: 8}
    helium: {call: 218, pixels: 92.7, pixels outputs: 49.9, pixels outputs inside: 7.12,
      pixels outputs inside_rows: 32.1}
    thumb1: {call: 366, pixels: 88.7, pixels outputs: 109, pixels outputs inside: 46.9,
      pixels outputs inside_rows: 15.1}
    thumb2: {call: 237, pixels outputs: 121, pixels outputs inside: 42.9,
      pixels outputs^4 inside_rows: 24.4}
    rv32: {call: 355, pixels: 69.4, pixels outputs: 68.2, pixels outputs inside: 28.2,
      pixels outputs inside_rows: 8.25}
  avg_pool_float32:
    dsp: {call: 163, pixels: 43.6, pixels outputs: 32, pixels outputs inside: 8.94,
      pixels outputs inside_rows: 11.2}
    helium: {call: 159, pixels: 85.6, pixels outputs: 52.4, pixels outputs inside: 6.55,
      pixels outputs inside_rows: 32.5}
    thumb1: {call: 443, pixels outputs: 515, pixels outputs inside: 139}
    thumb2: {call: 251, pixels outputs: 90.1, pixels outputs inside: 117,
      pixels outputs inside_rows: 22.5}
    rv32: {call: 422, pixels outputs: 171, pixels outputs inside: 145}
  reduction:
    dsp: {call: 817, outputs: 40.1, outputs inside: 147}
    helium: {call: 790, outputs: 36.3, outputs inside: 104}
    thumb1: {call: 3600, outputs: 99.3, outputs inside: 143}
    thumb2: {call: 832, outputs: 40.2, outputs inside: 158}
    rv32: {call: 834, outputs: 59.2, outputs inside: 126}
  fully_connected:
    dsp: {call: 162, outputs: 29.1, outputs depth/4: 7.62, outputs depth%4: 3.93,
      outputs depth%16: 0.305, outputs/2: 37.2, outputs%2 depth: 0.562}
    helium: {call: 143, outputs: 10.8, outputs/4 depth^16: 10, outputs%4: 20.4,
      outputs%4 depth^16: 3.82}
    thumb1: {call: 270, outputs/2: 78.8, outputs/2 depth: 12, outputs%2 depth: 6.18, outputs/3: 179,
      outputs%3: 58.4, outputs%3 depth: 1.85}
    thumb2: {call: 186, outputs depth: 3.35, outputs/2: 74.7, outputs%3 depth: 2.6}
    rv32: {call: 198, outputs depth: 5.35, outputs/2: 64.6, outputs%3 depth: 2.51}
  quantized_add:
    dsp: {call: 107, elements: 81.8}
    helium: {call: 63, elements^4: 33}
    thumb1: {call: 123, elements: 239}
    thumb2: {call: 79.1, elements: 84}
    rv32: {call: 95, elements: 74}
  quantized_mul:
    dsp: {call: 61.9, elements: 36.4}
    helium: {call: 32, elements^4: 16}
    thumb1: {call: 68.1, elements: 95.8}
    thumb2: {call: 36, elements: 36}
    rv32: {call: 47, elements: 33}
  quantized_softmax:
    dsp: {rows: 141, rows row: 515}
    helium: {rows: 257, rows row: 73.3, rows row%4: 302}
    thumb1: {rows: 279, rows row: 1910}
    thumb2: {rows: 138, rows row: 512}
    rv32: {rows: 235, rows row: 569}
  quantize:
    dsp: {call: 80, elements: 33}
    helium: {call: 66.9, elements: 3.1}
    thumb1: {call: 150, elements: 426}
    thumb2: {call: 84.5, elements: 194}
    rv32: {call: 132, elements: 150}
  # ExecuTorch cff6f4dd32's, from its calls in six programs.
  quantize_per_tensor:
    dsp: {call: 60, elements: 48}
  dequantize:
    dsp: {call: 67.6, elements: 105}
    helium: {call: 61.8, elements: 7.6}
    thumb1: {call: 93.7, elements: 405}
    thumb2: {call: 70.6, elements: 105}
    rv32: {call: 93.1, elements: 297}
  requantize:
    dsp: {call: 67.6, elements: 45.4}
    helium: {call: 53.1, elements: 43}
    thumb1: {call: 91.9, elements: 101}
    thumb2: {call: 69.5, elements: 45.4}
    rv32: {call: 86.5, elements: 47.4}
  sign_flip: # Not fitted: the instructions of its loop.
    dsp: {elements: 5}
    helium: {elements^16: 5}
    thumb1: {elements: 6}
    thumb2: {elements: 5}
    rv32: {elements: 6}
  depthwise_as_convolution:
    helium: {call: 593, pixels outputs: 15.5, pixels%4 outputs: 16.7, pixels%4 outputs%4: 49.4,
      pixels taps: 11.3, pixels inside: 8.59, pixels window_rows: 20.9, outputs taps: 22.7}

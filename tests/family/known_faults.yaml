# Calls that another implementation of max pooling got wrong, each with its right result.
#
# `layer` is a project file's entry. `inputs` and `outputs` are flat, in N, C, spatial order;
# {count: n} is 0 to n - 1, and `period` starts that over. `refused` has words of the message.

a later NaN wins:
  layer: {op: max_pool1d_with_indices, shape: [1, 1, 2], kernel_size: [2]}
  inputs: {self: [0, .nan]}
  pooled: [1]
  outputs: [[.nan], [1]]

the index is the last NaN's:
  layer: {op: max_pool1d_with_indices, shape: [1, 1, 4], kernel_size: [4]}
  inputs: {self: [.nan, 5, .nan, 7]}
  pooled: [1]
  outputs: [[.nan], [2]]

a tie goes to the first, with its sign:
  layer: {op: max_pool1d_with_indices, shape: [1, 1, 6], kernel_size: [2]}
  inputs: {self: [3, 3, -0.0, 0.0, 0.0, -0.0]}
  pooled: [3]
  outputs: [[3, -0.0, 0.0], [0, 2, 4]]

minus infinity everywhere:
  layer: {op: max_pool2d_with_indices, shape: [1, 2, 2], kernel_size: [2, 2]}
  inputs: {self: [-.inf, -.inf, -.inf, -.inf]}
  pooled: [1, 1]
  outputs: [[-.inf], [0]]

a window that straddles the input:
  layer: {op: max_pool2d_with_indices, shape: [1, 1, 1, 4], kernel_size: [3, 3], stride: [6, 6],
          padding: [1, 1], dilation: [2, 2], ceil_mode: true}
  inputs: {self: [1, 2, 3, 4]}
  pooled: [1, 1]
  outputs: [[-.inf], [-1]]

ceil_mode drops a window that starts past the input:
  layer: {op: max_pool2d_with_indices, shape: [1, 1, 6, 7], kernel_size: [1, 1], stride: [2, 2],
          ceil_mode: true}
  inputs: {self: {count: 42}}
  pooled: [3, 4]
  outputs: [&even [0, 2, 4, 6, 14, 16, 18, 20, 28, 30, 32, 34], *even]

floor mode drops a partial window:
  layer: {op: max_pool1d_with_indices, shape: [1, 1, 5], kernel_size: [2], stride: [2]}
  inputs: {self: {count: 5}}
  pooled: [2]
  outputs: [[1, 3], [1, 3]]

padding is bounded by the dilated span:
  layer: {op: max_pool2d_with_indices, shape: [1, 1, 1, 5], kernel_size: [1, 3], stride: [1, 1],
          padding: [0, 2], dilation: [1, 2]}
  inputs: {self: {count: 5}}
  pooled: [1, 5]
  outputs: [[2, 3, 4, 3, 4], [2, 3, 4, 3, 4]]

dilated taps skip the padding:
  layer: {op: quantized_max_pool1d, dtype: uint8, shape: [1, 1, 3], kernel_size: [2], stride: [1],
          padding: [1], dilation: [2]}
  inputs: {self: [3, 2, 1]}
  pooled: [3]
  outputs: [[2, 3, 2]]

short lists serve every axis:
  layer: {op: max_pool2d_with_indices, shape: [1, 1, 4, 4], kernel_size: [2], stride: [],
          padding: [0], dilation: [1]}
  inputs: {self: {count: 16}}
  pooled: [2, 2]
  outputs: [[5, 7, 13, 15], [5, 7, 13, 15]]

an index counts the depth:
  layer: {op: max_pool3d_with_indices, shape: [1, 1, 2, 2, 2], kernel_size: [2, 2, 2]}
  inputs: {self: {count: 8}}
  pooled: [1, 1, 1]
  outputs: [[7], [7]]

an index starts over in each plane:
  layer: {op: max_pool2d_with_indices, shape: [1, 2, 2, 2], kernel_size: [2, 2]}
  inputs: {self: [1, 9, 2, 3, 4, 8, 5, 6]}
  pooled: [1, 1]
  outputs: [[9, 8], [1, 1]]

an index is wider than an 8-bit element:
  layer: {op: max_pool2d_with_indices, dtype: int8, layout: channels_last, shape: [1, 1, 12, 12],
          kernel_size: [2, 2]}
  inputs: {self: {count: 144, period: 100}}
  pooled: [6, 6]
  outputs:
    - [13, 15, 17, 19, 21, 23, 37, 39, 41, 43, 45, 47, 61, 63, 65, 67, 69, 71,
       85, 87, 89, 91, 93, 95, 97, 99, 13, 15, 17, 19, 33, 35, 37, 39, 41, 43]
    - [13, 15, 17, 19, 21, 23, 37, 39, 41, 43, 45, 47, 61, 63, 65, 67, 69, 71,
       85, 87, 89, 91, 93, 95, 97, 99, 113, 115, 117, 119, 133, 135, 137, 139, 141, 143]

planes of one element do not mix:
  layer: {op: quantized_max_pool1d, dtype: int8, shape: [1, 2, 1], kernel_size: [2], stride: [1],
          padding: [1]}
  inputs: {self: [1, 2]}
  pooled: [2]
  outputs: [[1, 1, 2, 2]]

both bounds clamp:
  layer: {op: quantized_max_pool2d, dtype: int8, shape: [2, 1, 2, 2], kernel_size: [2, 2],
          activation: [0, 3]}
  inputs: {self: [1, 2, 3, 4, -8, -7, -6, -5]}
  pooled: [1, 1]
  outputs: [[3, 0]]

the backward overwrites garbage:
  layer: {op: max_pool2d_with_indices_backward, shape: [1, 1, 2, 2], kernel_size: [2, 2],
          stride: [2, 2]}
  inputs: {grad_output: [1], indices: [3]}
  pooled: [1, 1]
  outputs: [[0, 0, 0, 1]]

the backward follows channels-last:
  layer: {op: max_pool2d_with_indices_backward, layout: channels_last, shape: [1, 2, 2, 2],
          kernel_size: [2, 2]}
  inputs: {grad_output: [1, 2], indices: [0, 1]}
  pooled: [1, 1]
  outputs: [[1, 0, 0, 0, 0, 2, 0, 0]]

arguments that overflow:
  layer: {op: max_pool1d, dtype: float64, shape: [1, 2, 3], kernel_size: [8608480567731124087],
          padding: [1250999896764], dilation: [1250999896764], ceil_mode: true}
  refused: kernel_size must be below 2^31

no channels:
  layer: {op: max_pool1d, shape: [17, 0, 50], kernel_size: [3], stride: [1]}
  refused: every other axis at least 1

no kernel_size:
  layer: {op: quantized_max_pool1d, dtype: uint8, shape: [1, 1, 4], kernel_size: []}
  refused: kernel_size

a stride of zero:
  layer: {op: max_pool2d_with_indices, shape: [1, 1, 4, 4], kernel_size: [2, 2], stride: [0, 0]}
  refused: stride must be at least 1

a negative quotient rounds down:
  layer: {op: max_pool1d_with_indices, shape: [1, 1, 2], kernel_size: [3], stride: [2]}
  refused: the output is empty

indices with no batch:
  layer: {op: max_pool3d_with_indices_backward, shape: [1, 1, 2, 2, 2], kernel_size: [2, 2, 2],
          stride: [2, 2, 2]}
  inputs: {grad_output: [1], indices: []}
  pooled: [1, 1, 1]
  shapes: {indices: [0, 1, 1, 1, 1]}
  refused: indices must have shape

unpooling outside the plane:
  layer: {op: max_unpool2d, shape: [1, 1, 2, 2], kernel_size: [2, 2]}
  inputs: {self: [1, 1, 1, 1], indices: [10000, 10, 0, 2]}
  pooled: [2, 2]
  refused: outside its plane

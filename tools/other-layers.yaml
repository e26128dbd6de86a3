# Layers unlike the standard ten: odd channel counts, rectangular windows, other sizes and ranks.
layers:
  - &layer {name: one_channel, op: max_pool2d, dtype: int8, layout: channels_last, shape: [1, 1, 48, 48], kernel_size: 2}
  - {<<: *layer, name: five_channels, shape: [1, 5, 31, 29], kernel_size: 3, stride: 2}
  - {<<: *layer, name: odd_channels, shape: [1, 19, 25, 25], ceil_mode: true}
  - {<<: *layer, name: same_padding, shape: [1, 24, 28, 28], kernel_size: 3, stride: 2, padding: same}
  - {<<: *layer, name: inception, shape: [1, 40, 14, 14], kernel_size: 3, stride: 1, padding: 1}
  - {<<: *layer, name: wide_window, shape: [1, 28, 20, 40], kernel_size: [1, 4]}
  - {<<: *layer, name: tall_window, shape: [1, 10, 49, 10], kernel_size: [3, 2]}
  - {<<: *layer, name: column, shape: [1, 12, 200, 1], kernel_size: [2, 1]}
  - {<<: *layer, name: large_window, shape: [1, 48, 13, 13], kernel_size: 9, stride: 1, padding: 4}
  - {<<: *layer, name: global_pool, shape: [1, 100, 25, 5], kernel_size: [25, 5]}
  - {<<: *layer, name: audio, op: max_pool1d, shape: [1, 13, 490], kernel_size: 3, stride: 2}
  - {<<: *layer, name: video, op: max_pool3d, shape: [1, 8, 8, 16, 16]}

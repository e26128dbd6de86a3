# The project that commands use when there is no opgen.yaml.
kernels:
  - op: max_pool2d_with_indices
    layout: [channels_first, channels_last]
  - op: max_pool2d_with_indices_backward
    layout: [channels_first, channels_last]

prefix: max
layers: [{name: pool, op: max_pool2d, shape: [1, 2, 4, 4], kernel_size: 2}]

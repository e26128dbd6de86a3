# The layers that `opgen bench` measures when a project has none. Shapes are N, C, spatial.

# These fit a microcontroller's RAM.
mcu:
  lenet-pool1:    {shape: [1, 6, 24, 24], kernel_size: 2, stride: 2}
  lenet-pool2:    {shape: [1, 16, 8, 8], kernel_size: 2, stride: 2}
  cifar10-pool1:  {shape: [1, 32, 32, 32], kernel_size: 3, stride: 2, ceil_mode: true}
  resnet-stem-96: {shape: [1, 32, 48, 48], kernel_size: 3, stride: 2, padding: 1}
  tiny-yolo-pool: {shape: [1, 16, 64, 64], kernel_size: 2, stride: 2}
  yolo-sppf:      {shape: [1, 64, 10, 10], kernel_size: 5, stride: 1, padding: 2}
  gesture-pool:   {shape: [1, 8, 128, 3], kernel_size: 3, stride: 3}
  rgb-downsample: {shape: [1, 3, 96, 96], kernel_size: 2, stride: 2}
  ecg-1d:         {shape: [1, 32, 256], kernel_size: 4, stride: 4}
  global-max:     {shape: [1, 64, 7, 7], kernel_size: 7, stride: 7}

# These are the average pools of microcontroller models.
mcu_average:
  kws-head:         &kws-head {shape: [1, 64, 25, 5], kernel_size: [25, 5], stride: [25, 5]}
  vww-head:         &vww-head {shape: [1, 256, 3, 3], kernel_size: 3, stride: 3}
  resnet8-head:     &resnet8-head {shape: [1, 64, 8, 8], kernel_size: 8, stride: 8}
  squeeze-excite:   &squeeze-excite {shape: [1, 16, 24, 24], kernel_size: 24, stride: 24}
  lenet-avg:        {shape: [1, 6, 28, 28], kernel_size: 2, stride: 2}
  dense-transition: {shape: [1, 64, 16, 16], kernel_size: 2, stride: 2}
  inception-avg:    {shape: [1, 32, 17, 17], kernel_size: 3, stride: 1, padding: same}
  cifar10-pool2:    {shape: [1, 32, 16, 16], kernel_size: 3, stride: 2, padding: same}
  rgb-shrink:       {shape: [1, 3, 96, 96], kernel_size: 3, stride: 3}
  ecg-avg:          {shape: [1, 32, 1, 256], kernel_size: [1, 4], stride: [1, 4]}

# The global ones among them, which a model may have as a mean.
mcu_mean:
  kws-head: *kws-head
  vww-head: *vww-head
  resnet8-head: *resnet8-head
  squeeze-excite: *squeeze-excite

# These are the depthwise and one-channel convolutions of microcontroller models.
mcu_depthwise:
  kws-dw:       {shape: [1, 64, 25, 5], kernel_size: [3, 3], stride: 1, padding: same}
  vww-dw1:      {shape: [1, 8, 48, 48], kernel_size: [3, 3], stride: 1, padding: same}
  vww-dw2:      {shape: [1, 16, 48, 48], kernel_size: [3, 3], stride: 2, padding: same}
  vww-dw5:      {shape: [1, 64, 12, 12], kernel_size: [3, 3], stride: 1, padding: same}
  vww-dw7:      {shape: [1, 128, 6, 6], kernel_size: [3, 3], stride: 1, padding: same}
  vww-dw12:     {shape: [1, 128, 6, 6], kernel_size: [3, 3], stride: 2, padding: same}
  mobile-5x5:   {shape: [1, 96, 10, 10], kernel_size: [5, 5], stride: 1, padding: same}
  mobile-7x7:   {shape: [1, 48, 20, 20], kernel_size: [7, 7], stride: 2, padding: same}
  wake-1d:      {shape: [1, 64, 40, 1], kernel_size: [9, 1], stride: 1, padding: valid}
  micro-speech: {shape: [1, 1, 49, 40], kernel_size: [10, 8], stride: 2, padding: same, depth_multiplier: 8}

mcu_convolution:
  vww-pw1:      {shape: [1, 8, 48, 48], out_channels: 16, kernel_size: 1, stride: 1, padding: valid}
  kws-pw:       {shape: [1, 64, 25, 5], out_channels: 64, kernel_size: 1, stride: 1, padding: valid}
  vww-pw7:      {shape: [1, 128, 6, 6], out_channels: 128, kernel_size: 1, stride: 1, padding: valid}
  vww-pw13:     {shape: [1, 256, 3, 3], out_channels: 256, kernel_size: 1, stride: 1, padding: valid}
  mbv2-project: {shape: [1, 96, 10, 10], out_channels: 24, kernel_size: 1, stride: 1, padding: valid, relu: false}
  vww-stem:     {shape: [1, 3, 96, 96], out_channels: 8, kernel_size: 3, stride: 2, padding: same}
  resnet-16:    {shape: [1, 16, 32, 32], out_channels: 16, kernel_size: 3, stride: 1, padding: same}
  resnet-down:  {shape: [1, 32, 16, 16], out_channels: 64, kernel_size: 3, stride: 2, padding: same}
  anomaly-fc:   {shape: [1, 640], out_channels: 128, op: quantized_linear}
  head-fc:      {shape: [1, 256], out_channels: 10, op: quantized_linear, relu: false}

# These come from phone and server models.
host:
  resnet-stem:    {shape: [1, 64, 112, 112], kernel_size: 3, stride: 2, padding: 1}
  vgg-pool1:      {shape: [1, 64, 224, 224], kernel_size: 2, stride: 2}
  vgg-pool5:      {shape: [1, 512, 14, 14], kernel_size: 2, stride: 2}
  squeezenet:     {shape: [1, 64, 111, 111], kernel_size: 3, stride: 2, ceil_mode: true}
  inception-3a:   {shape: [1, 192, 28, 28], kernel_size: 3, stride: 1, padding: 1, ceil_mode: true}
  yolo-sppf:      {shape: [1, 256, 20, 20], kernel_size: 5, stride: 1, padding: 2}
  yolo-spp-13:    {shape: [1, 512, 13, 13], kernel_size: 13, stride: 1, padding: 6}
  lenet-batch:    {shape: [32, 6, 24, 24], kernel_size: 2, stride: 2}
  audio-1d:       {shape: [1, 128, 2000], kernel_size: 4, stride: 4}
  c3d-pool2:      {shape: [1, 64, 16, 56, 56], kernel_size: 2, stride: 2}

# These are the averages of phone and server models.
host_average:
  resnet-head:      {shape: [1, 2048, 7, 7], kernel_size: 7, stride: 7}
  squeeze-excite:   {shape: [1, 96, 56, 56], kernel_size: 56, stride: 56}
  dense-transition: {shape: [1, 128, 56, 56], kernel_size: 2, stride: 2}
  inception-avg:    {shape: [1, 256, 35, 35], kernel_size: 3, stride: 1, padding: 1}
  shuffle-down:     {shape: [1, 240, 28, 28], kernel_size: 3, stride: 2, padding: 1}
  lenet-avg-batch:  {shape: [32, 6, 28, 28], kernel_size: 2, stride: 2}

# What a host does with each of its layers.
host_work:
  indices-nchw:  {op: "max_pool{N}d_with_indices", dtype: float32, layout: channels_first}
  indices-nhwc:  {op: "max_pool{N}d_with_indices", dtype: float32, layout: channels_last}
  values-nhwc:   {op: "max_pool{N}d", dtype: float32, layout: channels_last}
  int8-nhwc:     {op: "max_pool{N}d", dtype: int8, layout: channels_last}
  backward-nchw: {op: "max_pool{N}d_with_indices_backward", dtype: float32, layout: channels_first}
  average-nchw:  {op: "avg_pool{N}d", dtype: float32, layout: channels_first, layers: host_average}
  average-nhwc:  {op: "avg_pool{N}d", dtype: float32, layout: channels_last, layers: host_average}
  average-backward-nchw: {op: "avg_pool{N}d_backward", dtype: float32, layout: channels_first, layers: host_average}

# What a microcontroller does with each of its layers.
mcu_work:
  int8:         {op: "max_pool{N}d", dtype: int8, layout: channels_last}
  uint8:        {op: "max_pool{N}d", dtype: uint8, layout: channels_last}
  int16:        {op: "max_pool{N}d", dtype: int16, layout: channels_last}
  float16:      {op: "max_pool{N}d", dtype: float16, layout: channels_last}
  float32:      {op: "max_pool{N}d", dtype: float32, layout: channels_last}
  indices:      {op: "max_pool{N}d_with_indices", dtype: float32, layout: channels_first}
  indices-int8: {op: "max_pool{N}d_with_indices", dtype: int8, layout: channels_first}
  backward:     {op: "max_pool{N}d_with_indices_backward", dtype: float32, layout: channels_first}
  average:      {op: "quantized_avg_pool{N}d", dtype: int8, layout: channels_last, layers: mcu_average}
  average-int16: {op: "quantized_avg_pool{N}d", dtype: int16, layout: channels_last, layers: mcu_average}
  mean:
    op: "quantized_mean{N}d"
    dtype: int8
    layout: channels_last
    layers: mcu_mean
    # After a ReLU, with the output's scale 1.41 times finer than the input's.
    arguments: {input_zero_point: -128, output_zero_point: -128, multiplier: 1518500250, shift: 1}
  depthwise:    {op: "quantized_depthwise_conv{N}d", dtype: int8, layout: channels_last, layers: mcu_depthwise}
  depthwise-arrays: {op: "quantized_depthwise_conv{N}d", dtype: int8, layout: channels_last, layers: mcu_depthwise, arrays: true}
  convolution:  {op: "quantized_conv{N}d", dtype: int8, layout: channels_last, layers: mcu_convolution}
  convolution-arrays: {op: "quantized_conv{N}d", dtype: int8, layout: channels_last, layers: mcu_convolution, arrays: true}

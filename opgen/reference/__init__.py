"""Every operator in plain NumPy, with the arguments of the compiled kernels."""

import re
from collections.abc import Callable
from functools import partial
from typing import Any

from opgen.reference import averages, convolution, pooling


def _ranks(function: Callable[..., Any], most: int = 3) -> tuple[Callable[..., Any], ...]:
    functions = tuple(partial(function, rank) for rank in range(1, most + 1))
    for rank, each in enumerate(functions, start=1):
        vars(each)["__name__"] = re.sub("pool|mean|conv", rf"\g<0>{rank}d", function.__name__)
    return functions


max_pool1d, max_pool2d, max_pool3d = _ranks(pooling.max_pool)
max_pool1d_with_indices, max_pool2d_with_indices, max_pool3d_with_indices = _ranks(
    pooling.max_pool_with_indices
)
quantized_max_pool1d, quantized_max_pool2d, quantized_max_pool3d = _ranks(
    pooling.quantized_max_pool
)
(
    max_pool1d_with_indices_backward,
    max_pool2d_with_indices_backward,
    max_pool3d_with_indices_backward,
) = _ranks(pooling.max_pool_with_indices_backward)
max_pool1d_backward, max_pool2d_backward, max_pool3d_backward = _ranks(pooling.max_pool_backward)
adaptive_max_pool1d, adaptive_max_pool2d, adaptive_max_pool3d = _ranks(pooling.adaptive_max_pool)
adaptive_max_pool1d_backward, adaptive_max_pool2d_backward, adaptive_max_pool3d_backward = _ranks(
    pooling.adaptive_max_pool_backward
)
max_unpool1d, max_unpool2d, max_unpool3d = _ranks(pooling.max_unpool)
avg_pool1d, avg_pool2d, avg_pool3d = _ranks(averages.avg_pool)
avg_pool1d_backward, avg_pool2d_backward, avg_pool3d_backward = _ranks(averages.avg_pool_backward)
adaptive_avg_pool1d, adaptive_avg_pool2d, adaptive_avg_pool3d = _ranks(averages.adaptive_avg_pool)
adaptive_avg_pool1d_backward, adaptive_avg_pool2d_backward, adaptive_avg_pool3d_backward = _ranks(
    averages.adaptive_avg_pool_backward
)
quantized_avg_pool1d, quantized_avg_pool2d, quantized_avg_pool3d = _ranks(
    averages.quantized_avg_pool
)
quantized_mean1d, quantized_mean2d, quantized_mean3d = _ranks(averages.quantized_mean)
quantized_depthwise_conv1d, quantized_depthwise_conv2d = _ranks(
    convolution.quantized_depthwise_conv, most=2
)
quantized_conv1d, quantized_conv2d = _ranks(convolution.quantized_conv, most=2)
quantized_linear = convolution.quantized_linear

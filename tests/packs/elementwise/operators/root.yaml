signature: root(Tensor self, int zero_point) -> (Tensor output)
summary: A test.
family: elementwise
dtypes: [int8]
reference: reference.py:root
tensors: {output: {dtype: float32}}
scalars: {zero_point: {range: dtype}}
expression: sqrtf((float)(self - zero_point))

signature: narrowed(Tensor self) -> (Tensor output)
summary: A test.
family: elementwise
dtypes: [float16]
reference: reference.py:narrowed
tensors: {output: {dtype: bfloat16}}
expression: self

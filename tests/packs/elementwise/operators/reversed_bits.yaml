signature: reversed_bits(Tensor self) -> (Tensor output)
summary: A test.
family: elementwise
dtypes: [uint8]
reference: reference.py:reversed_bits
# With no expression, it has only layers.

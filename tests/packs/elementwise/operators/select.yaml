signature: select(Tensor mask, Tensor self, Tensor other) -> (Tensor output)
summary: A test.
family: elementwise
dtypes: [int16]
reference: reference.py:select
tensors: {mask: {dtype: uint8}}
expression: "mask ? self : other"

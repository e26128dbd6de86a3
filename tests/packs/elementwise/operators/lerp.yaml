signature: lerp(Tensor self, Tensor end, float weight=0.5) -> (Tensor output)
summary: A test.
family: elementwise
dtypes: [float32, float16]
reference: reference.py:lerp
scalars: {weight: {range: [0.0, 1.0]}}
expression: self + (float)weight * (end - self)

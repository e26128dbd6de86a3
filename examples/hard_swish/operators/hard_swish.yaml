signature: hard_swish(Tensor self) -> (Tensor output)
summary: x times a clipped ramp.
family: elementwise
dtypes: [float32]
expression: self * fminf(fmaxf(self + 3.0f, 0.0f), 6.0f) / 6.0f
reference: reference.py:hard_swish

signature: maximum(Tensor self, Tensor other) -> (Tensor output)
summary: The larger of two integers.
family: elementwise
dtypes: [int8, uint8, int16, int32]
expression: "(self > other) ? self : other"
reference: opgen.reference.elementwise:maximum

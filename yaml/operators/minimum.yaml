signature: minimum(Tensor self, Tensor other) -> (Tensor output)
summary: The smaller of two integers.
family: elementwise
dtypes: [int8, uint8, int16, int32]
expression: "(self < other) ? self : other"
reference: opgen.reference.elementwise:minimum

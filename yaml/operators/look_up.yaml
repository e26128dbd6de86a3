signature: look_up(Tensor self, int[] table) -> (Tensor output)
summary: table[self + 128].
family: elementwise
dtypes: [int8]
reference: opgen.reference.elementwise:look_up

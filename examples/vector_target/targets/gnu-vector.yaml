version: 1
name: gnu-vector
summary: 16-byte vectors for any CPU, through the vector extensions of GCC and Clang.
required_macros: [__GNUC__]
vectors:
  template: gnu_vector.h.j2
  bytes: 16
  dtypes: [float32, int8, uint8, int16, int32]
  index_dtypes: [float32, int32]

# Element types. A name is also the type's name in NumPy (or ml_dtypes) and in PyTorch.
types:
  float16:  {suffix: f16,  kind: float,    bits: 16, exponent_bits: 5}
  bfloat16: {suffix: bf16, kind: float,    bits: 16, exponent_bits: 8}
  float32:  {suffix: f32,  kind: float,    bits: 32, exponent_bits: 8}
  float64:  {suffix: f64,  kind: float,    bits: 64, exponent_bits: 11}
  int8:     {suffix: i8,   kind: signed,   bits: 8}
  uint8:    {suffix: u8,   kind: unsigned, bits: 8}
  int16:    {suffix: i16,  kind: signed,   bits: 16}
  int32:    {suffix: i32,  kind: signed,   bits: 32}
  int64:    {suffix: i64,  kind: signed,   bits: 64}

# `capacity` is how many positions a format can tell apart; `empty` marks a window with no element.
index_formats:
  int64:   {suffix: "",       dtype: int64, within: plane,  capacity: 9223372036854775807, empty: -1}
  int32:   {suffix: _idx32,   dtype: int32, within: plane,  capacity: 2147483648, empty: -1}
  offset8: {suffix: _offset8, dtype: uint8, within: window, capacity: 255, empty: 255}

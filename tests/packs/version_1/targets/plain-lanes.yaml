name: plain-lanes
summary: Eight-byte vectors as arrays.
flags: [-DPLAIN_LANES]
required_macros: [PLAIN_LANES]
cpu_features: []
pointer_bits: 64
native_floats: [float32]
multicore: true
unroll_taps: 4
vectors: {template: plain_lanes.h.j2, bytes: 8, dtypes: [float32, int8], index_dtypes: [float32, int8]}

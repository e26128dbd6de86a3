packs: .
self_test: true
kernels:
  - {op: lerp, dtype: [float32, float16]}
  - {op: select, dtype: int16}
  - {op: root, dtype: int8}
  - {op: narrowed, dtype: float16}
layers:
  - {name: mixed, op: lerp, shape: [2, 3, 4, 5], shapes: {end: [3, 1, 1]}, in_place: true}
  - {name: outer, op: lerp, shape: [3, 1], shapes: {end: [7]}, arguments: {weight: 0.3}}
  - {name: single, op: lerp, shape: []}
  - {name: nothing, op: lerp, shape: [0, 3]}
  - {name: chosen, op: select, dtype: int16, shape: [4, 6], shapes: {mask: [4, 1], other: []}}
  - {name: few_roots, op: root, dtype: int8, shape: [9], arguments: {zero_point: -7}}
  - {name: roots, op: root, dtype: int8, shape: [3, 100], arguments: {zero_point: -7}}
  - {name: mirrored, op: reversed_bits, dtype: uint8, shape: [5], in_place: true}

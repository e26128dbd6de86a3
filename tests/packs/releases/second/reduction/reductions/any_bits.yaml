name: any_bits
identity: 0
accumulator: int32
combine: a | b
finish: total & 255
laws: [reorderable, idempotent]

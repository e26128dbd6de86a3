name: norm
identity: 0
combine: a + b * b
finish: sqrtf(total)

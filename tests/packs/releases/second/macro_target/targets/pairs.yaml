name: pairs
summary: Four-byte vectors as arrays.
in_order: true
vectors: {template: pairs.h.j2, bytes: 4, dtypes: [int8, int16]}

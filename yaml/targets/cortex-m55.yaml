name: cortex-m55
summary: Arm Cortex-M55, with Helium.
architecture: armv8.1m.main
flags: [-mcpu=cortex-m55, -mthumb, -mfloat-abi=hard]
pointer_bits: 32
native_floats: [float32, float64]
board: mps3-an547

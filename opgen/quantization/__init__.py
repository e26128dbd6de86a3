"""How sums become quantized outputs, and what constants prove about that."""

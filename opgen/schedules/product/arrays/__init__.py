"""The matrix product on the caller's arrays, with the stack for its only scratch.

Weights are read where they lie, so the inputs of a few pixels are widened once for many channels.
Where a patch is too deep for the stack it comes in pieces, and a block of channels keeps its sums
there between them. A last tile or block that would be short starts earlier, and needs no code.
"""

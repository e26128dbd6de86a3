"""A depthwise layer on the caller's arrays, with the stack for its only scratch.

For a block of outputs, one channel's inputs are copied to a plane that has the padding filled in.
No edge then cuts a window, so one tile serves them all. On Helium a plane has eight channels.
"""

"""The tiles for Arm's DSP instructions."""

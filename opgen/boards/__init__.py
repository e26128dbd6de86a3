"""Builds firmware for microcontrollers, and runs it on boards that QEMU emulates."""

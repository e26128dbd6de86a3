OUTPUT_FORMAT(binary)
SECTIONS {
    .rom 0xF0000 : { *(.boot) *(.text*) *(.rodata*) . = 0xFFF0; *(.reset) . = 0x10000; }
    .bss 0x100000 (NOLOAD) : { *(.bss*) *(COMMON) }
    /DISCARD/ : { *(*) }
}

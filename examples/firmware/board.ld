MEMORY
{
    FLASH : ORIGIN = 0, LENGTH = 256K
    RAM : ORIGIN = 0x20000000, LENGTH = 64K
}

SECTIONS
{
    .text : { KEEP(*(.vectors)) *(.text .text.* .rodata .rodata.*) } > FLASH
    .ARM.exidx : { *(.ARM.exidx*) } > FLASH
    .data : { data_start = .; *(.data .data.*) data_end = .; } > RAM AT > FLASH
    .bss (NOLOAD) : { bss_start = .; *(.bss .bss.* COMMON) bss_end = .; } > RAM
}

data_in_flash = LOADADDR(.data);
end = bss_end; /* where printf's heap starts */
stack_top = ORIGIN(RAM) + LENGTH(RAM);

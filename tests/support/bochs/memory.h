/* Addresses are mapped one to one. A static program lies from 0x400000. */
#define PAGE 0x1000
#define ROM 0xF0000
#define DIRECTORIES 0x110000
#define KERNEL_STACK 0x200000
#define PAGE_TABLE 0x200000
#define PROGRAM_STACK 0x2000000
#define BREAK_START 0x2000000
#define MAPPINGS_START 0x8000000
#define MEMORY 0x40000000

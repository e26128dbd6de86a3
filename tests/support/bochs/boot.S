/* A ROM that goes from reset to long mode, with AVX-512 enabled, and calls kernel.c. */
#include "memory.h"

#define CODE32 8
#define CODE64 16
#define DATA 24

    .section .reset, "ax"
    .code16
    ljmp $ROM >> 4, $0

    .section .boot, "ax"
real_mode:
    cli
    lgdtl %cs:segments_pointer - real_mode
    mov $0x11, %eax /* protected mode */
    mov %eax, %cr0
    ljmpl $CODE32, $protected_mode

    .code32
protected_mode:
    mov $DATA, %eax
    mov %eax, %ds
    mov %eax, %es
    mov %eax, %ss

/* Writes `count` present, writable entries for the pages from `first`. */
.macro map table, first, count
    mov $\table, %edi
    mov $\first + 3, %eax
    mov $\count, %ecx
1:  mov %eax, (%edi)
    add $PAGE, %eax
    add $8, %edi
    loop 1b
.endm
    map DIRECTORIES, DIRECTORIES+PAGE, 1
    map DIRECTORIES+PAGE, DIRECTORIES+2*PAGE, 1
    map DIRECTORIES+2*PAGE, PAGE_TABLE, MEMORY/PAGE/512
    map PAGE_TABLE, 0, MEMORY/PAGE

    mov $DIRECTORIES, %eax
    mov %eax, %cr3
    mov $0x40620, %eax /* PAE, OSFXSR, OSXMMEXCPT, OSXSAVE */
    mov %eax, %cr4
    xor %edx, %edx
    mov $0xC0000080, %ecx /* EFER: long mode and SYSCALL */
    mov $0x101, %eax
    wrmsr
    mov $0xC0000082, %ecx /* LSTAR */
    mov $system_call_entry, %eax
    wrmsr
    xor %ecx, %ecx /* XCR0: x87, SSE, AVX, masks and both parts of ZMM */
    mov $0xE7, %eax
    xsetbv
    mov $0xC0000081, %ecx /* STAR */
    mov $CODE64, %edx
    xor %eax, %eax
    wrmsr
    mov $0x80010033, %eax /* paging */
    mov %eax, %cr0
    ljmp $CODE64, $long_mode

    .code64
long_mode:
    mov $KERNEL_STACK, %esp
    call start

/* The program also runs in ring 0, so a jump returns to it. */
system_call_entry:
    mov %rsp, program_stack
    mov $KERNEL_STACK, %esp
    .irp register, rcx, r11, r9, r8, r10, rdx, rsi, rdi
    push %\register
    .endr
    mov %rax, %rdi
    mov %rsp, %rsi
    call system_call
    .irp register, rdi, rsi, rdx, r10, r8, r9
    pop %\register
    .endr
    popfq
    pop %rcx
    mov program_stack, %rsp
    jmp *%rcx

    .balign 8
segments:
    .quad 0, 0x00CF9B000000FFFF, 0x00AF9B000000FFFF, 0x00CF93000000FFFF
segments_pointer:
    .word 31
    .long segments

    .lcomm program_stack, 8

/* As much of Linux as one static test program needs. Its files are slots of a disk, each a sector
   that holds a length and then the bytes, in the order of __main__.py. */
#include <elf.h>
#include <errno.h>
#include <signal.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "memory.h"

enum { SECTOR = 512, SLOT_SECTORS = (64 << 20) / SECTOR };
enum { PROGRAM, OUTPUT, STATUS, REQUESTS, RESPONSES, SLOTS };

static struct {
    char *bytes;
    uint64_t length;
} files[SLOTS];
static uint64_t mapped, program_break;

static void copy(void *to, const void *from, uint64_t size)
{
    __asm__ volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(size) : : "memory");
}

static void put(uint16_t port, uint8_t value)
{
    __asm__ volatile("outb %0, %1" : : "a"(value), "d"(port));
}

/* One sector of the first ATA disk. */
static void transfer(uint32_t sector, void *memory, int writes)
{
    uint64_t words = SECTOR / 2;
    uint8_t status;
    put(0x1F6, 0xE0);
    put(0x1F2, 1);
    for (int i = 0; i < 3; ++i) {
        put(0x1F3 + i, sector >> 8 * i);
    }
    put(0x1F7, writes ? 0x30 : 0x20);
    do {
        __asm__ volatile("inb %1, %0" : "=a"(status) : "d"((uint16_t)0x1F7));
    } while ((status & 0x88) != 0x08);
    if (writes) {
        __asm__ volatile("rep outsw" : "+S"(memory), "+c"(words) : "d"(0x1F0) : "memory");
    } else {
        __asm__ volatile("rep insw" : "+D"(memory), "+c"(words) : "d"(0x1F0) : "memory");
    }
}

static void transfer_file(int slot, int writes)
{
    uint64_t header[SECTOR / 8];
    header[0] = files[slot].length;
    transfer(slot * SLOT_SECTORS, header, writes);
    files[slot].length = header[0];
    for (uint64_t done = 0; done < header[0]; done += SECTOR) {
        transfer(slot * SLOT_SECTORS + 1 + done / SECTOR, files[slot].bytes + done, writes);
    }
}

static void finish(int status)
{
    files[STATUS].bytes[files[STATUS].length++] = status;
    transfer_file(RESPONSES, 1);
    transfer_file(OUTPUT, 1);
    transfer_file(STATUS, 1);
    for (const char *letter = "Shutdown"; *letter; ++letter) {
        put(0x8900, *letter);
    }
}

static void illegal_instruction(void)
{
    finish(128 + SIGILL);
}

static void other_fault(void)
{
    finish(128 + SIGSEGV);
}

static void protect(uint64_t start, uint64_t size, uint64_t protection)
{
    for (uint64_t at = start; at < start + size; at += PAGE) {
        ((uint64_t *)PAGE_TABLE)[at / PAGE] = at | !!protection | (protection & PROT_WRITE);
        __asm__ volatile("invlpg (%0)" : : "r"(at) : "memory");
    }
}

/* Memory is never used twice, so it is still zero. */
static uint64_t allocate(uint64_t size)
{
    const uint64_t start = MAPPINGS_START + mapped;
    mapped += (size + PAGE - 1) / PAGE * PAGE;
    return MAPPINGS_START + mapped <= MEMORY ? start : (uint64_t)-ENOMEM;
}

static int slot_of(uint64_t descriptor)
{
    return descriptor < REQUESTS ? OUTPUT : descriptor;
}

int64_t system_call(uint64_t number, const uint64_t *arguments)
{
    uint64_t size = arguments[2];
    switch (number) {
    case SYS_openat:
        /* A program reads one file and writes another. */
        return arguments[2] & 3 ? RESPONSES : REQUESTS;
    case SYS_pread64:
        if (size > files[REQUESTS].length - arguments[3]) {
            size = files[REQUESTS].length - arguments[3];
        }
        copy((void *)arguments[1], files[REQUESTS].bytes + arguments[3], size);
        return size;
    case SYS_write: {
        const int slot = slot_of(arguments[0]);
        if (files[slot].length + size > (SLOT_SECTORS - 1) * SECTOR) {
            return -ENOSPC;
        }
        copy(files[slot].bytes + files[slot].length, (void *)arguments[1], size);
        files[slot].length += size;
        return size;
    }
    case SYS_brk:
        if (arguments[0] >= program_break && arguments[0] <= MAPPINGS_START) {
            program_break = arguments[0];
        }
        return program_break;
    case SYS_mmap: {
        const int64_t start = allocate(arguments[1]);
        if (start > 0) {
            protect(start, arguments[1], arguments[2]);
        }
        return start;
    }
    case SYS_mprotect:
        protect(arguments[0], arguments[1], arguments[2]);
        return 0;
    case SYS_arch_prctl:
        /* Sets the base of FS, for thread-local storage. */
        __asm__ volatile("wrmsr" : : "c"(0xC0000100), "a"(arguments[1]), "d"(0));
        return 0;
    case SYS_close:
    case SYS_munmap:
        return 0;
    case SYS_exit_group:
        finish(arguments[0]);
    }
    return -ENOSYS;
}

static void catch_faults(void)
{
    static uint64_t gates[32][2];
    for (int i = 0; i < 32; ++i) {
        const uint64_t handler = (uint64_t)(i == 6 ? illegal_instruction : other_fault);
        gates[i][0] = (handler & 0xFFFF) | 16 << 16 | 0x8Eull << 40 | handler >> 16 << 48;
    }
    const struct __attribute__((packed)) {
        uint16_t limit;
        void *base;
    } table = {sizeof gates - 1, gates};
    __asm__ volatile("lidt %0" : : "m"(table) : "memory");
    protect(0, PAGE, PROT_NONE);
}

static void write_jump(uint8_t *at, const uint8_t *to)
{
    const int32_t distance = to - (at + 5);
    at[0] = 0xE9;
    copy(at + 1, &distance, sizeof distance);
}

/* Bochs 2.7 gives zero for KSHIFTLW and KSHIFTRW by 15. Each becomes a jump to a shift by 14 and
   one by 1. */
static void mend_mask_shifts(uint8_t *code, uint64_t size)
{
    for (uint8_t *at = code; at + 6 <= code + size; ++at) {
        if (at[0] == 0xC4 && at[1] == 0xE3 && at[2] == 0xF9 && (at[3] | 2) == 0x32 && at[5] == 15) {
            uint8_t *const detour = (uint8_t *)allocate(PAGE);
            copy(detour, at, 6);
            copy(detour + 6, at, 6);
            detour[5] = 14;
            detour[10] = (at[4] & 0xF8) | (at[4] >> 3 & 7); /* from the first one's result */
            detour[11] = 1;
            write_jump(detour + 12, at + 6);
            write_jump(at, detour);
        }
    }
}

void start(void)
{
    catch_faults();
    program_break = BREAK_START;
    for (int slot = 0; slot < SLOTS; ++slot) {
        files[slot].bytes = (char *)allocate(SLOT_SECTORS * SECTOR);
        transfer_file(slot, 0);
    }
    const char *const image = files[PROGRAM].bytes;
    const Elf64_Ehdr *const header = (const Elf64_Ehdr *)image;
    const Elf64_Phdr *const segments = (const Elf64_Phdr *)(image + header->e_phoff);
    for (int i = 0; i < header->e_phnum; ++i) {
        if (segments[i].p_type == PT_LOAD) {
            copy((void *)segments[i].p_vaddr, image + segments[i].p_offset, segments[i].p_filesz);
        }
        if (segments[i].p_type == PT_LOAD && segments[i].p_flags & PF_X) {
            mend_mask_shifts((uint8_t *)segments[i].p_vaddr, segments[i].p_filesz);
        }
    }
    /* argc, argv, an empty environment, and the auxiliary vector. */
    const uint64_t frame[] = {
        1, (uint64_t)"program", 0, 0, AT_PHDR, (uint64_t)segments, AT_PHNUM, header->e_phnum,
        AT_PAGESZ, PAGE, AT_RANDOM, (uint64_t)image, AT_NULL, 0,
    };
    void *const stack = (char *)PROGRAM_STACK - sizeof frame;
    copy(stack, frame, sizeof frame);
    __asm__ volatile("mov %0, %%rsp; jmp *%1" : : "r"(stack), "r"(header->e_entry), "d"(0));
}

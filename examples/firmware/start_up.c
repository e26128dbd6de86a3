#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define CPACR (*(volatile uint32_t *)0xE000ED88)

extern char data_start[], data_end[], data_in_flash[], bss_start[], bss_end[], stack_top[];

int main(void);
void initialise_monitor_handles(void);

static void reset(void)
{
    CPACR |= 0xFu << 20; /* The FPU is off after a reset. */
    __asm__ volatile("dsb\n isb" ::: "memory");
    memcpy(data_start, data_in_flash, (size_t)(data_end - data_start));
    memset(bss_start, 0, (size_t)(bss_end - bss_start));
    initialise_monitor_handles();
    _Exit(main());
}

static void fault(void)
{
    _Exit(EXIT_FAILURE);
}

__attribute__((section(".vectors"), used)) static const struct {
    char *stack;
    void (*handlers[3])(void);
} vectors = {stack_top, {reset, fault, fault}};

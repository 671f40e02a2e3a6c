// Starts a program on an emulated Cortex-M. Its input and output go by semihosting.
#include <stdlib.h>
#include <string.h>

extern char bss_start[], bss_end[], data_start[], data_end[], data_image[], stack_top[];

void initialise_monitor_handles(void);
int main(int argc, char** argv);

// The C library's exit refers to this.
void _fini(void) {}

static void reset(void) {
#ifdef __ARM_FP
  *(volatile unsigned long*)0xe000ed88 |= 0xful << 20;  // switches the floating-point unit on
#endif
  memcpy(data_start, data_image, (size_t)(data_end - data_start));
  memset(bss_start, 0, (size_t)(bss_end - bss_start));
  initialise_monitor_handles();
  exit(main(0, NULL));
}

__attribute__((section(".vectors"), used)) static const struct {
  char* stack;
  void (*reset)(void), (*interrupt)(void), (*fault)(void);
} vectors = {stack_top, reset, abort, abort};

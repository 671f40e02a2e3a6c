// The model in firmware. Put your own drivers in place of the three functions at the top.
#include "../src/model.hb.h"

static volatile int32_t sensor;
static const char* volatile message = "";

static inline int32_t read_sensor(size_t number) { return (void)number, sensor; }
static inline const char* read_message(void) { return message; }
static inline void report(const char* text) { message = text; }

// @example

int main(void) {
  start();
  for (;;) step();
}

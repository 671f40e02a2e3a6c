// The model in firmware. Put your own drivers in place of the three functions at the top.
#include "../src/model.hb.h"

static volatile int32_t sensors[4];
static const char* volatile message = "";

int32_t read_sensor(size_t number) { return sensors[number % 4]; }
const char* read_message(void) { return message; }
void report(const char* text) { message = text; }

// @example

int main(void) {
  start();
  for (;;) step();
}

// The model on a 32-bit Arduino. Copy the exported folder into your sketchbook's libraries.
#include <model.hb.h>

int32_t read_sensor(size_t number) { return analogRead(A0 + number); }

const char* read_message() {
  static char line[256];
  line[Serial.readBytesUntil('\n', line, sizeof line - 1)] = 0;
  return line;
}

void report(const char* text) { Serial.println(text); }

// @example

void setup() {
  Serial.begin(115200);
  start();
}

void loop() { step(); }

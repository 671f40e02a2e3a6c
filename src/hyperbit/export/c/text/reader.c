#include <string.h>

#include "normal.h"

// An example is a line of text.
static int read_example(model_vector* vector) {
  const char* line = read_line();
  if (!line) return 0;
  char* text = normal_text(line);
  model_encode(text, strlen(text), vector);
  free(text);
  return 1;
}

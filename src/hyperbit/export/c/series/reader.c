#include <string.h>

#include "cells.h"

static size_t count_parts(const char* text, char separator) {
  size_t count = 1;
  while (*text) count += *text++ == separator;
  return count;
}

// Ends the text at its first separator and returns it, leaving the rest in *text.
static char* take_part(char** text, char separator) {
  char *part = *text, *end = strchr(part, separator);
  *text = end ? end + 1 : part + strlen(part);
  if (end) *end = 0;
  return strip(part);
}

// An example is a line as in a .ts file: each channel's values with commas between them, a colon
// between channels, and perhaps a label. That file's header and comments are passed over.
static int read_example(model_vector* vector) {
  static model_row* rows;
  char* line;
  do {
    if (!(line = read_line())) return 0;
    line = strip(line);
  } while (!*line || *line == '#' || *line == '@');

  const size_t parts = count_parts(line, ':');
  const int has_label = parts == MODEL_COLUMNS + 1 && !strchr(strrchr(line, ':'), ',');
  if (parts != MODEL_COLUMNS && !has_label) {
    fail(NULL, "it has %lu channels, but the model takes %d, with colons between them.",
         (unsigned long)parts, MODEL_COLUMNS);
  }
  size_t steps = 0;
  for (size_t column = 0; column < MODEL_COLUMNS; ++column) {
    char* values = take_part(&line, ':');
    if (column == 0) rows = resize(rows, (steps = count_parts(values, ',')) * sizeof *rows);
    if (count_parts(values, ',') != steps) fail(NULL, "its channels differ in length. Pad with ?.");
    // Setting a reading tells whether the model reads the channel, which else may hold anything.
    for (size_t n = 0; n < steps && model_set_reading(&rows[n], column, 0); ++n) {
      model_set_number(&rows[n], column, parse_number(take_part(&values, ','), column));
    }
  }
  if (!model_encode(rows, steps, vector)) {
    fail(NULL, "it has more than %ld steps, the limit.", (long)MODEL_MOST_STEPS);
  }
  return 1;
}

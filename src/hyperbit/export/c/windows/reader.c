#include "cells.h"

// An example is a CSV row with the training table's columns, less the target, and no header.
// It is the last row of its window.
static int read_example(model_vector* vector) {
  static model_window window;
  static model_row row;
  char** cells = read_cells(MODEL_COLUMNS);
  if (!cells) return 0;
  for (size_t j = 0; j < MODEL_COLUMNS; ++j) {
    // Setting a reading tells whether the model reads the column, which else may hold anything.
    if (model_set_reading(&row, j, 0)) model_set_number(&row, j, parse_number(cells[j], j));
  }
  model_add(&window, &row);
  return model_encode(window.rows, window.count, vector);
}

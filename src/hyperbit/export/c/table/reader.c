#include "cells.h"
// @normal_header

typedef enum { LEFT_OUT, NUMBER, DATE, CATEGORY, TEXT } kind;

static const kind kinds[MODEL_COLUMNS] = {
    // @kinds
};

// An example is a CSV row with the training table's columns, less the target, and no header.
static int read_example(model_vector* vector) {
  static model_row row;
  static char* texts[MODEL_COLUMNS];
  char** cells = read_cells(MODEL_COLUMNS);
  if (!cells) return 0;
  model_clear(&row);
  for (size_t j = 0; j < MODEL_COLUMNS; ++j) {
    if (kinds[j] == NUMBER) model_set_number(&row, j, parse_number(cells[j], j));
    if (kinds[j] == DATE) model_set_number(&row, j, parse_date(cells[j], j));
#if MODEL_CATEGORIES || MODEL_TEXTS
    if (kinds[j] == CATEGORY)
      model_set_key(&row, j, model_key(texts[j] = normal_category(cells[j])));
    if (kinds[j] == TEXT) model_set_text(&row, j, texts[j] = normal_text(cells[j]));
#endif
  }
  model_encode(&row, vector);
  for (size_t j = 0; j < MODEL_COLUMNS; ++j) free(texts[j]);
  return 1;
}

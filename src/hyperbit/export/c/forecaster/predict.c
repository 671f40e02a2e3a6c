// Reads the steps that follow the model's data, a CSV row each: the series, then the inputs.
// Prints for each the next forecast of every series, with commas between them, and then each
// series' forecasts up to the horizon as integers.
#include <stdio.h>
#include <stdlib.h>

#include "../src/model.hb.h"
#include "cells.h"
#include "io.h"

// For each series, the cells that make its row.
static const size_t cells_of[MODEL_SERIES][MODEL_MOST_CHANNELS] = {
    // @cells
};

int main(int argc, char** argv) {
  open_input(argc, argv);
  static model_state states[MODEL_SERIES];
  static int32_t forecasts[MODEL_SERIES * MODEL_HORIZON];
  for (size_t s = 0; s < MODEL_SERIES; ++s) model_start(&states[s], s);
  for (char** cells; (cells = read_cells(MODEL_COLUMNS)) != NULL;) {
    static double numbers[MODEL_COLUMNS], row[MODEL_MOST_CHANNELS];
    for (size_t j = 0; j < MODEL_COLUMNS; ++j) numbers[j] = parse_number(cells[j], j);
    for (size_t s = 0; s < MODEL_SERIES; ++s) {
      for (size_t c = 0; c < MODEL_MOST_CHANNELS; ++c) row[c] = numbers[cells_of[s][c]];
      model_observe_numbers(&states[s], row);
      model_forecast(&states[s], &forecasts[s * MODEL_HORIZON], MODEL_HORIZON);
      printf("%s%.15g", s ? "," : "", model_restore(&states[s], forecasts[s * MODEL_HORIZON]));
    }
    print_scores(forecasts, MODEL_SERIES * MODEL_HORIZON);
  }
  return EXIT_SUCCESS;
}

// Reads one machine's rows in time order, as CSV with the training table's columns but no header,
// target or group. Prints for each: the alarm as 1 or 0, the fault, the sensors most responsible
// with semicolons between them, the level, and each known fault's score.
#include <stdio.h>
#include <stdlib.h>

#include "../src/hyperbit/labels.h"
#include "../src/model.hb.h"
#include "cells.h"
#include "io.h"

// @host_data

int main(int argc, char** argv) {
  open_input(argc, argv);
  static model_state state;
  static model_held held;
  static model_verdict verdict;
  static double values[MODEL_SENSORS];
  static uint16_t words[MODEL_SENSORS];
  model_start(&state);
  for (char** cells; (cells = read_cells(MODEL_COLUMNS)) != NULL;) {
    for (size_t j = 0; j < MODEL_SENSORS; ++j)
      values[j] = parse_number(cells[columns[j]], columns[j]);
    model_read(&held, values, words);
    printf("%d\t", model_check(&state, words, &verdict));
    print_text(model_fault_name(verdict.fault));
    putchar('\t');
    for (size_t i = 0; i < verdict.blamed_count; ++i) {
      if (i > 0) putchar(';');
      print_text(hb_label(names, MODEL_SENSORS, verdict.blamed[i]));
    }
    printf("\t%ld", (long)verdict.level);
    print_scores(verdict.scores, MODEL_FAULTS);
  }
  return EXIT_SUCCESS;
}

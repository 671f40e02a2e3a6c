// Reads examples. Prints for each its label, then every class's score.
#include <stdlib.h>

#include "../src/model.hb.h"
#include "io.h"
// @reader

int main(int argc, char** argv) {
  open_input(argc, argv);
  static model_vector vector;
  static int32_t scores[MODEL_CLASSES];
  while (read_example(&vector)) {
    print_text(model_label(model_classify(&vector, scores)));
    print_scores(scores, MODEL_CLASSES);
  }
  return EXIT_SUCCESS;
}

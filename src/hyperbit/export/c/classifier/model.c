// @banner
#include "hyperbit/classes.h"
#include "hyperbit/labels.h"
#include "model.hb.h"
// @includes

// @data

size_t model_classify(const model_vector* vector, int32_t* scores) {
  return hb_classify(&classes, vector->words, scores);
}

const char* model_label(size_t index) { return hb_label(classes.labels, classes.count, index); }

// @encoder

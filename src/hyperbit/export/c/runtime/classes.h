// The associative memory. A class's score is the sum of its weights, each times the vector's bit
// as -1 or +1.
#ifndef HB_CLASSES_H
#define HB_CLASSES_H

#include "generate.h"

typedef struct {
  uint32_t dim, bits, count;
  const uint8_t* weights;  // a row a class: 8 signs a byte, or with 8 bits a signed byte each
  const char* labels;      // each ends with a zero
} hb_classes;

static inline int32_t hb_score_signs(const uint8_t* signs, const uint32_t* vector, uint32_t dim) {
  uint32_t distance = 0, word = 0;
  for (uint32_t byte = (dim + 7) / 8; byte-- > 0;) {
    word = word << 8 | signs[byte];
    if (byte % 4 == 0) distance += hb_count_ones(word ^ vector[byte / 4]);
  }
  return (int32_t)dim - 2 * (int32_t)distance;
}

static inline int32_t hb_score_bytes(const int8_t* weights, const uint32_t* vector, uint32_t dim) {
  int32_t score = 0;
  for (const int8_t* const end = weights + dim; weights < end;) {
    const int8_t* const stop = end - weights > 32 ? weights + 32 : end;
    for (uint32_t bits = *vector++; weights < stop; bits >>= 1, ++weights) {
      score += bits & 1 ? *weights : -*weights;
    }
  }
  return score;
}

static inline int32_t hb_score(const uint8_t* row, uint32_t bits, const uint32_t* vector,
                               uint32_t dim) {
  return bits == 1 ? hb_score_signs(row, vector, dim)
                   : hb_score_bytes((const int8_t*)row, vector, dim);
}

// Returns the first class with the best score. `scores` may be NULL.
static inline size_t hb_classify(const hb_classes* classes, const uint32_t* vector,
                                 int32_t* scores) {
  const uint32_t dim = classes->dim;
  const uint8_t* row = classes->weights;
  size_t best = 0;
  int32_t best_score = INT32_MIN;
  for (size_t c = 0; c < classes->count; ++c, row += (dim * classes->bits + 7) / 8) {
    const int32_t score = hb_score(row, classes->bits, vector, dim);
    if (scores) scores[c] = score;
    if (score > best_score) {
      best = c;
      best_score = score;
    }
  }
  return best;
}

#endif

// @banner
// Learning on the device. Firmware that never calls it does not need this file.
#include "model.hb.h"

typedef model_sum hb_sum;
#define HB_MOST_SUM MODEL_MOST_SUM
#include "hyperbit/lessons.h"

// @sums

static void weigh(model_lesson* lesson) {
  if (MODEL_BITS == 1) {
    hb_sums_to_signs(lesson->sums, MODEL_DIM, lesson->weights);
  } else {
    hb_sums_to_bytes(lesson->sums, MODEL_DIM, (int8_t*)lesson->weights);
  }
}

int model_start_lesson(model_lesson* lesson, size_t index) {
  const int is_new = index >= MODEL_CLASSES, possible = is_new || trained_sums;
  lesson->index = possible ? (uint32_t)index : UINT32_MAX;
  for (uint32_t i = 0; i < MODEL_DIM; ++i) {
    lesson->sums[i] = is_new || !trained_sums ? 0 : trained_sums[index * MODEL_DIM + i];
  }
  weigh(lesson);
  return possible;
}

int model_learn(model_lesson* lesson, const model_vector* vector) {
  if (!hb_add_example(lesson->sums, vector->words, MODEL_DIM)) return 0;
  weigh(lesson);
  return 1;
}

size_t model_classify_with(const model_lesson* lessons, size_t count, const model_vector* vector,
                           int32_t* scores) {
  const size_t classes = MODEL_CLASSES + count;
  model_classify(vector, scores);
  for (size_t c = MODEL_CLASSES; c < classes; ++c) scores[c] = INT32_MIN;
  for (const model_lesson* lesson = lessons; lesson < lessons + count; ++lesson) {
    const int untaught =
        lesson->index >= MODEL_CLASSES && !hb_largest_size(lesson->sums, MODEL_DIM);
    if (lesson->index >= classes || untaught) continue;
    scores[lesson->index] = hb_score(lesson->weights, MODEL_BITS, vector->words, MODEL_DIM);
  }
  size_t best = 0;
  for (size_t c = 1; c < classes; ++c) {
    if (scores[c] > scores[best]) best = c;
  }
  return best;
}

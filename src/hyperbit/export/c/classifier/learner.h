// @sum_type

// What the device has learnt of one class, in RAM. It is plain data: save it to keep it.
typedef struct {
  uint32_t index;
  model_sum sums[MODEL_DIM];
  uint8_t weights[(MODEL_DIM * MODEL_BITS + 7) / 8];
} model_lesson;

// Starts from what training knew of a class, or from nothing for a new class. New classes take the
// numbers from MODEL_CLASSES on. Returns 0 for a trained class if the model was saved without its
// training part; the lesson then counts for nothing.
int model_start_lesson(model_lesson* lesson, size_t index);

// Adds an example, as `hyperbit update` would. Returns 0, and changes nothing, if the sums are
// full.
int model_learn(model_lesson* lesson, const model_vector* vector);

// As model_classify, with each of `count` lessons in its class's place. `scores` has room for
// MODEL_CLASSES + count, where a class that has no examples scores INT32_MIN.
size_t model_classify_with(const model_lesson* lessons, size_t count, const model_vector* vector,
                           int32_t* scores);

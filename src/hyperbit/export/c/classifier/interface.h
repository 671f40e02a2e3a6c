typedef struct {
  uint32_t words[(MODEL_DIM + 31) / 32];
} model_vector;

// @encoder_interface

// Returns the first class with the best score. `scores` is NULL, or has room for MODEL_CLASSES.
size_t model_classify(const model_vector* vector, int32_t* scores);

// Returns a class's label in UTF-8, or NULL if there is no such class.
const char* model_label(size_t index);

// @learner_interface

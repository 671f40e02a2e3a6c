// The channels, in the training data's order.
enum {
  // @columns
};

// One step of a series. Start it with model_clear, which makes every channel a gap.
typedef struct {
  int16_t numbers[MODEL_NUMBERS];
} model_row;

void model_clear(model_row* row);

// Both of these set a channel and return 1, or return 0 if the model leaves that channel out.

// Front step. NaN is a gap.
int model_set_number(model_row* row, size_t column, double value);

// Without floating point: (value - low) * MODEL_TOP / (high - low), rounded, with low and high from
// the list of channels. A reading past 0 or MODEL_TOP counts as that end.
int model_set_reading(model_row* row, size_t column, int32_t reading);

// Encodes a series of 1 to MODEL_MOST_STEPS rows, or else returns 0. It writes into the rows' gaps,
// which stay gaps.
int model_encode(model_row* rows, size_t count, model_vector* vector);

// As model_encode, then model_classify. It returns MODEL_CLASSES if there is nothing to encode.
size_t model_predict(model_row* rows, size_t count, int32_t* scores);

// The training table's columns, in its order.
enum {
  // @columns
};

// Start a row with model_clear, then fill it with the functions below.
typedef struct {
  int16_t numbers[MODEL_NUMBERS + (MODEL_NUMBERS == 0)];
  uint64_t keys[MODEL_CATEGORIES + (MODEL_CATEGORIES == 0)];
  const char* texts[MODEL_TEXTS + (MODEL_TEXTS == 0)];
} model_row;

// Makes every cell a gap.
void model_clear(model_row* row);

// Each of these sets a cell and returns 1. It returns 0, and does nothing, if the model leaves the
// column out or reads another kind of value from it.

// Front step. NaN is a gap. A date is its seconds since 1970.
int model_set_number(model_row* row, size_t column, double value);

// A number without floating point: (value - low) * MODEL_TOP / (high - low), rounded, with low and
// high from the list of columns. A reading past 0 or MODEL_TOP counts as that end.
int model_set_reading(model_row* row, size_t column, int32_t reading);

// A category in UTF-8. Case and spacing do not matter, but it must be in normalisation form KC.
int model_set_category(model_row* row, size_t column, const char* category);

// A category by the key of its exact spelling. This is quicker, and needs no table of capitals.
int model_set_key(model_row* row, size_t column, uint64_t key);
uint64_t model_key(const char* folded_category);

// Free text in UTF-8, in normalisation form C. It is not copied, so it must outlast the row's use.
int model_set_text(model_row* row, size_t column, const char* text);

void model_encode(const model_row* row, model_vector* vector);

// As model_encode, then model_classify.
size_t model_predict(const model_row* row, int32_t* scores);

static model_row row;

static void start(void) { model_clear(&row); }

// Each column takes only its own kind of value. The header says how to scale a reading; if you can
// spare floating point, model_set_number does that for you.
static void step(void) {
  const char* words = MODEL_CATEGORIES + MODEL_TEXTS ? read_message() : "";
  for (size_t column = 0; column < MODEL_COLUMNS; ++column) {
    model_set_reading(&row, column, read_sensor(column));
    model_set_category(&row, column, words);
    model_set_text(&row, column, words);
  }
  report(model_label(model_predict(&row, NULL)));
}

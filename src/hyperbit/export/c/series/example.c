enum { STEPS = MODEL_EXAMPLE_STEPS };  // take about as many as the series in training had

static model_row rows[STEPS];

static void start(void) {}

// The header says how to scale a reading; if you can spare floating point, model_set_number does
// that for you.
static void step(void) {
  for (size_t n = 0; n < STEPS; ++n) {
    model_clear(&rows[n]);
    for (size_t c = 0; c < MODEL_COLUMNS; ++c) model_set_reading(&rows[n], c, read_sensor(c));
  }
  report(model_label(model_predict(rows, STEPS, NULL)));
}

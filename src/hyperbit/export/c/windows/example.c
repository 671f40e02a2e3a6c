static model_window window;

static void start(void) { window.count = 0; }

// Call this once for each row. The header says how to scale a reading; if you can spare floating
// point, model_set_number does that for you.
static void step(void) {
  model_row row;
  model_clear(&row);
  for (size_t c = 0; c < MODEL_COLUMNS; ++c) model_set_reading(&row, c, read_sensor(c));
  model_add(&window, &row);
  report(model_label(model_predict(window.rows, window.count, NULL)));
}

// @series_encoder

static void copy_row(model_row* to, const model_row* from) {
  for (size_t j = 0; j < MODEL_NUMBERS; ++j) to->numbers[j] = from->numbers[j];
}

void model_add(model_window* window, const model_row* row) {
  if (window->count >= MODEL_WINDOW) {
    window->count = MODEL_WINDOW - 1;
    for (size_t n = 1; n < MODEL_WINDOW; ++n) copy_row(&window->rows[n - 1], &window->rows[n]);
  }
  copy_row(&window->rows[window->count++], row);
}

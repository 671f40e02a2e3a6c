int32_t model_number_place(size_t column) {
  return column < MODEL_COLUMNS && places[column] < MODEL_NUMBERS ? places[column] : -1;
}

void model_clear(model_row* row) {
  for (size_t j = 0; j < MODEL_NUMBERS; ++j) row->numbers[j] = HB_GAP;
}

int model_set_reading(model_row* row, size_t column, int32_t reading) {
  const int32_t j = model_number_place(column);
  if (j >= 0) row->numbers[j] = hb_clip_reading(reading);
  return j >= 0;
}

int model_encode(model_row* rows, size_t count, model_vector* vector) {
  if (count < 1 || count > MODEL_MOST_STEPS) return 0;
  const hb_series series = {(int16_t*)rows, (uint32_t)count, sizeof *rows / sizeof(int16_t)};
  hb_series_encode(&bank, series, vector->words);
  return 1;
}

size_t model_predict(model_row* rows, size_t count, int32_t* scores) {
  model_vector vector;
  return model_encode(rows, count, &vector) ? model_classify(&vector, scores) : MODEL_CLASSES;
}

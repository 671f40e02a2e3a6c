// Returns a column's place among the `count` of its kind that start at `first`, or else -1.
static int32_t place_of(size_t column, uint32_t first, uint32_t count) {
  if (column >= MODEL_COLUMNS || places[column] - first >= count) return -1;
  return (int32_t)(places[column] - first);
}

int32_t model_number_place(size_t column) { return place_of(column, 0, table.number_count); }

void model_clear(model_row* row) {
  for (uint32_t j = 0; j < table.number_count; ++j) row->numbers[j] = HB_GAP;
  for (uint32_t j = 0; j < table.category_count; ++j) row->keys[j] = model_key("");
  for (uint32_t j = 0; j < table.text_count; ++j) row->texts[j] = "";
}

int model_set_reading(model_row* row, size_t column, int32_t reading) {
  const int32_t j = model_number_place(column);
  if (j >= 0) row->numbers[j] = hb_clip_reading(reading);
  return j >= 0;
}

uint64_t model_key(const char* folded_category) {
  return hb_mix64(hb_hash_text(hb_hash_start(table.ngrams.seed), folded_category));
}

int model_set_key(model_row* row, size_t column, uint64_t key) {
  const int32_t j = place_of(column, table.number_count, table.category_count);
  if (j >= 0) row->keys[j] = key;
  return j >= 0;
}

int model_set_category(model_row* row, size_t column, const char* category) {
  if (!table.category_count) return 0;
  return model_set_key(row, column, hb_category_key(table.ngrams.seed, category ? category : ""));
}

int model_set_text(model_row* row, size_t column, const char* text) {
  const int32_t j = place_of(column, table.number_count + table.category_count, table.text_count);
  if (j >= 0) row->texts[j] = text ? text : "";
  return j >= 0;
}

void model_encode(const model_row* row, model_vector* vector) {
  uint32_t text_blocks[sizeof row->texts / sizeof *row->texts][HB_BLOCK_WORDS];
  const hb_row cells = {row->numbers, row->keys, row->texts, text_blocks};
  hb_table_encode(&table, &cells, vector->words);
}

size_t model_predict(const model_row* row, int32_t* scores) {
  model_vector vector;
  model_encode(row, &vector);
  return model_classify(&vector, scores);
}

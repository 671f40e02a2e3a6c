void model_encode(const char* text, size_t bytes, model_vector* vector) {
  const hb_text letters = {text, text + bytes};
  hb_ngram_encode(&ngrams, letters, vector->words);
}

size_t model_predict(const char* text, size_t bytes, int32_t* scores) {
  model_vector vector;
  model_encode(text, bytes, &vector);
  return model_classify(&vector, scores);
}

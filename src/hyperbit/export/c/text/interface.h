// Text is `bytes` bytes of UTF-8, in normalisation form C, as keyboards and nearly all files give
// it. Letter case and the kind of white space do not matter. A broken byte reads as U+FFFD.
void model_encode(const char* text, size_t bytes, model_vector* vector);

// As model_encode, then model_classify.
size_t model_predict(const char* text, size_t bytes, int32_t* scores);

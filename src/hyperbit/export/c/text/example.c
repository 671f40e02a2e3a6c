static void start(void) {}

static void step(void) {
  const char* text = read_message();
  size_t bytes = 0;
  while (text[bytes]) ++bytes;
  if (bytes) report(model_label(model_predict(text, bytes, NULL)));
}

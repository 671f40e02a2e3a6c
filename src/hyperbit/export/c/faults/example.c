static model_state state;

static void start(void) { model_start(&state); }

// Call this once for each row. The header says how to scale a value and when it is frozen; if you
// can spare floating point, model_read does that for you.
static void step(void) {
  uint16_t words[MODEL_SENSORS];
  model_verdict verdict;
  for (size_t j = 0; j < MODEL_SENSORS; ++j) words[j] = (uint16_t)read_sensor(j);
  if (model_check(&state, words, &verdict)) report(model_fault_name(verdict.fault));
}

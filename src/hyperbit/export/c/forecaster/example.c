static model_state state;

static void start(void) { model_start(&state, 0); }

// Call this once for each step of the series. The header says how to scale a value; if you can
// spare floating point, model_observe_numbers and model_restore do that for you.
static void step(void) {
  int32_t row[MODEL_MOST_CHANNELS], next;
  for (size_t c = 0; c < MODEL_MOST_CHANNELS; ++c) row[c] = read_sensor(c);
  model_observe(&state, row);
  model_forecast(&state, &next, 1);
  report(next > row[0] ? "rising" : "not rising");
}

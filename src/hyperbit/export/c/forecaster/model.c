// @banner
#include "hyperbit/stepper.h"
#include "model.hb.h"

// @data

static const hb_stepper* stepper_of(const model_state* state) {
  return &steppers[MODEL_SERIES > 1 ? state->series : 0];
}

static void set_state(model_state* state, const uint32_t* phases, const int32_t* window,
                      const int8_t* neurons) {
  const hb_stepper* stepper = stepper_of(state);
  for (int s = 0; s < HB_SEASONS; ++s) state->phases[s] = phases[s];
  for (uint32_t i = 0; i < stepper->lags * stepper->channels; ++i) state->window[i] = window[i];
  for (uint32_t i = 0; i < stepper->dim; ++i) state->neurons[i] = neurons[i];
}

int model_start(model_state* state, size_t series) {
  state->series = series < MODEL_SERIES ? (uint32_t)series : 0;
  state->never_negative = 1;
  const hb_stepper* stepper = stepper_of(state);
  set_state(state, stepper->phases, stepper->window, stepper->neurons);
  return series < MODEL_SERIES;
}

void model_observe(model_state* state, const int32_t* row) {
  uint8_t levels[2 * MODEL_MOST_CHANNELS];
  const hb_state parts = {state->phases, state->window, state->neurons, levels};
  hb_observe(stepper_of(state), &parts, row);
}

void model_forecast(const model_state* state, int32_t* forecasts, size_t steps) {
  model_state ahead;
  uint8_t levels[2 * MODEL_MOST_CHANNELS];
  const hb_state parts = {ahead.phases, ahead.window, ahead.neurons, levels};
  ahead.series = state->series;
  set_state(&ahead, state->phases, state->window, state->neurons);
  hb_forecast(stepper_of(state), &parts, forecasts, steps);
}

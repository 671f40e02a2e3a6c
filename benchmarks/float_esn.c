// A floating-point echo state network behind the exported forecaster's interface, so that
// devices.py can count both on one board: x = tanh(W x + w u), y = r · x. W is sparse.
#include <math.h>

#include "model.hb.h"
#include "weights.h"

static float states[2][NEURONS];
static int now;

int model_start(model_state* state, size_t series) {
  state->series = (uint32_t)series;
  return 1;
}

void model_observe(model_state* state, const int32_t* row) {
  const float input = (float)row[state->series] * 0x1p-17f, *before = states[now];
  now = !now;
  for (int i = 0; i < NEURONS; ++i) {
    float sum = input_weights[i] * input;
    for (int link = i * LINKS; link < (i + 1) * LINKS; ++link) {
      sum += weights[link] * before[sources[link]];
    }
    states[now][i] = tanhf(sum);
  }
}

void model_forecast(const model_state* state, int32_t* forecasts, size_t steps) {
  float sum = 0;
  for (int i = 0; i < NEURONS; ++i) sum += readout[i] * states[now][i];
  if (steps) forecasts[state->series] = (int32_t)(sum * 0x1p17f);
}

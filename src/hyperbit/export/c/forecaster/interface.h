// The series that the model forecasts. Each is followed on its own, one step at a time.
enum {
  // @series
};

#define MODEL_GAP INT32_MIN

// All that changes as a series goes on. It is plain data: save it to go on after a reset.
typedef struct {
  uint32_t series, never_negative, phases[2];
  int32_t window[MODEL_MOST_VALUES];
  int8_t neurons[MODEL_MOST_NEURONS + (MODEL_MOST_NEURONS == 0)];
} model_state;

// Starts where the model's data ended, so the next row is the step after that.
// Returns 0, and starts series 0 instead, if there is no such series.
int model_start(model_state* state, size_t series);

// Takes the next row: the series and then its inputs, as listed above, each as an integer or
// MODEL_GAP. An integer is (value - centre) / unit, rounded, and stops at 2^29 either way.
void model_observe(model_state* state, const int32_t* row);

// Writes the next `steps` values as integers. Past MODEL_HORIZON, forecasts are fed back.
void model_forecast(const model_state* state, int32_t* forecasts, size_t steps);

// Front step: as model_observe, in the columns' own units. NaN is a gap.
void model_observe_numbers(model_state* state, const double* row);

// Front step: returns a forecast in the series' own unit.
double model_restore(const model_state* state, int32_t forecast);

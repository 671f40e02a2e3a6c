// The sensors, in the order in which a row holds them.
enum {
  // @sensors
};

// A sensor's word is its value scaled from the range above to 0 to MODEL_TOP, and rounded. Add
// MODEL_FROZEN if it has held that value for more rows than is listed. A gap is MODEL_MISSING.
// Either makes the sensor dead: the others are then judged without it.
#define MODEL_MISSING 0x7fffu
#define MODEL_FROZEN 0x8000u

#define MODEL_NO_FAULT (-2)
#define MODEL_UNKNOWN_FAULT (-1)

// What the monitor remembers of one machine or run. It is plain data, and too large for the stack.
typedef struct {
  int32_t level, precision[MODEL_SENSORS * (MODEL_SENSORS + 1L) / 2], residuals[8 * MODEL_SENSORS];
  uint32_t roots[MODEL_SENSORS];
  uint8_t flags[MODEL_SENSORS], loud;
#if MODEL_FAULTS
  uint32_t alarms, quiet;
  int8_t codes[MODEL_WINDOW * 2L * MODEL_SENSORS];
#endif
} model_state;

typedef struct {
  int alarm;
  int fault;      // a known fault's number, MODEL_UNKNOWN_FAULT, or without an alarm MODEL_NO_FAULT
  int32_t level;  // the smoothed distance from normal, which raises an alarm above MODEL_LIMIT
  size_t blamed_count, blamed[3];  // the sensors most responsible, the worst first
  int32_t scores[MODEL_FAULTS + (MODEL_FAULTS == 0)];
} model_verdict;

void model_start(model_state* state);

// Judges the next row, a word for each sensor, and returns whether it raises an alarm. A row in
// which a sensor has just died or come back takes far longer than the others.
int model_check(model_state* state, const uint16_t* words, model_verdict* verdict);

// Returns a fault's name in UTF-8: "unknown" or "" for the two numbers that are none.
const char* model_fault_name(int fault);

// What the front step remembers, to tell when a sensor is frozen. Start it as all zeros.
typedef struct {
  double values[MODEL_SENSORS];
  int32_t rows[MODEL_SENSORS];
} model_held;

// Front step: turns each sensor's value into its word. NaN is a gap.
void model_read(model_held* held, const double* values, uint16_t* words);

// The nodes, each of which has an automaton of its own. A model without nodes has only number 0.
enum {
  // @nodes
};

// States and events go by their names, in UTF-8, exactly as `hyperbit automaton show` gives them.

// Returns whether a node may take this step.
int model_allows(size_t node, const char* state, const char* event, const char* next_state);

// Follows one case of one node, by keeping the set of states that it may be in.
typedef struct {
  uint32_t node;
  uint8_t states[(MODEL_MOST_STATES + 7) / 8];
} model_monitor;

// Starts in `state`. With NULL, the model of a log starts before the first activity, and any other
// in all of its states at once. Returns 0 if there is no such node or state; the monitor is then in
// no state, and its first event raises an alarm.
int model_start(model_monitor* monitor, size_t node, const char* state);

// Returns whether the event is allowed now. If it is not, the monitor goes on from wherever that
// event can lead. An event that the node has never seen leaves it where it is.
int model_step(model_monitor* monitor, const char* event);

int model_may_be_in(const model_monitor* monitor, const char* state);

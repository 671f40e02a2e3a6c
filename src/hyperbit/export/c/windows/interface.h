// @series_interface

// The last MODEL_WINDOW rows, or as many as there have been. Start it with a count of 0.
typedef struct {
  size_t count;
  model_row rows[MODEL_WINDOW];
} model_window;

// Adds a row. Its class is then model_predict(window->rows, window->count, scores).
void model_add(model_window* window, const model_row* row);

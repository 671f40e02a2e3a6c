// Kernels whose steps depend on one another, and so run on one thread.
#include <nanobind/stl/optional.h>

#include <memory>
#include <vector>

#include "bindings/runner.h"

namespace hyperbit {
namespace {

struct alignas(64) CacheLine {
  std::int16_t values[32];
};

std::int64_t epoch(Matrix<const Word> vectors, size_t dim, Vector<const std::int32_t> labels,
                   Vector<const std::int32_t> order, Vector<const std::int64_t> margins,
                   Matrix<std::int16_t> weights, std::optional<Matrix<Word>> signs) {
  const size_t words = vectors.shape(1), classes = weights.shape(0);
  require(words && words % kBlockWords == 0 && dim <= words * 64 && weights.shape(1) == words * 64,
          "row lengths");
  require(classes > 1 && margins.size() == classes && labels.size() == vectors.shape(0), "classes");
  require(!signs || (signs->shape(0) == classes && signs->shape(1) == words), "signs");
  require_indices(order, labels.size());
  for (size_t i = 0; i < order.size(); ++i) {
    require(static_cast<size_t>(labels(order(i))) < classes, "a label is out of range");
  }
  std::vector<CacheLine> bipolar(words * 2);
  std::vector<std::int64_t> scores(classes);
  std::int64_t updates = 0;
  const EpochJob job{vectors.data(),
                     labels.data(),
                     order.data(),
                     margins.data(),
                     order.size(),
                     dim,
                     words,
                     classes,
                     weights.data(),
                     signs ? signs->data() : nullptr,
                     reinterpret_cast<std::int16_t*>(bipolar.data()),
                     scores.data(),
                     &updates};
  run(kernels().epoch, job, 1, 0, 1);
  return updates;
}

void reservoir(Matrix<const std::int8_t> items, Matrix<const std::int32_t> codes, size_t clip,
               Matrix<std::int8_t> states, std::optional<Vector<std::int32_t>> positives) {
  const size_t dim = items.shape(1), steps = codes.shape(0), channels = codes.shape(1);
  require(dim && states.shape(1) == dim && (states.shape(0) > 1 || !steps), "state shape");
  require(channels && clip <= INT8_MAX && (!positives || positives->size() == dim), "settings");
  require_indices(codes, items.shape(0));
  const ReservoirJob job{
      items.data(), codes.data(),    channels,      dim,
      clip,         states.shape(0), states.data(), positives ? positives->data() : nullptr};
  run(kernels().reservoir, job, steps, dim * channels / 16, 1);
}

const Bindings bindings([](nb::module_& module) {
  using namespace nb::literals;
  module.def("epoch", epoch, "vectors"_a, "dim"_a, "labels"_a, "order"_a, "margins"_a,
             "weights"_a.noconvert(), "signs"_a.noconvert().none());
  module.def("reservoir", reservoir, "items"_a, "codes"_a, "clip"_a, "states"_a.noconvert(),
             "positives"_a.noconvert().none());
});

}  // namespace
}  // namespace hyperbit

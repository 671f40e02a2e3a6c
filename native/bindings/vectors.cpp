// Kernels that make, count and rearrange vectors.
#include <algorithm>
#include <vector>

#include "bindings/runner.h"

namespace hyperbit {
namespace {

size_t blocks_in(size_t words) {
  require(words % kBlockWords == 0, "rows must be whole blocks");
  return words / kBlockWords;
}

void generate(Vector<const std::uint64_t> keys, size_t dim, Matrix<Word> out) {
  require(out.shape(0) == keys.size(), "output shape");
  const GenerateJob job{keys.data(), dim, out.shape(1), out.data()};
  run(kernels().generate, job, keys.size(), 20 * blocks_in(job.words));
}

void count(Matrix<const Word> vectors, Vector<const std::int64_t> rows, Matrix<Word> planes) {
  require(planes.shape(1) == vectors.shape(1) && planes.shape(0) < 64 &&
              rows.size() >> planes.shape(0) == 0,
          "output shape");
  require_indices(rows, vectors.shape(0));
  const CountJob job{vectors.data(),   rows.data(),     rows.size(),
                     vectors.shape(1), planes.shape(0), planes.data()};
  run(kernels().count, job, blocks_in(job.words), 4 * rows.size());
}

void majority(nb::ndarray<const Word, nb::shape<-1, -1, -1, kBlockWords>, nb::c_contig> table,
              Vector<const std::uint32_t> symbols, Vector<const std::int64_t> starts,
              Vector<const Word> tie, Matrix<Word> out) {
  const size_t blocks = blocks_in(out.shape(1)), sequences = out.shape(0);
  require(table.shape(0) == blocks && table.shape(2) && tie.size() == out.shape(1), "table shape");
  require(starts.size() == sequences + 1 &&
              std::is_sorted(starts.data(), starts.data() + starts.size()),
          "starts");
  require_indices(starts, symbols.size() + 1);
  require_indices(symbols, table.shape(1));
  const MajorityJob job{table.data(),   symbols.data(), starts.data(), tie.data(), sequences,
                        table.shape(1), table.shape(2), out.shape(1),  out.data()};
  const size_t groups = (sequences + kSequencesPerTask - 1) / kSequencesPerTask;
  run(kernels().majority, job, groups * blocks,
      4 * (symbols.size() / std::max<size_t>(groups, 1) + 64));
}

void table(Matrix<const std::int16_t> numbers,
           nb::ndarray<const Word, nb::ndim<3>, nb::c_contig> vectors,
           nb::ndarray<const std::int16_t, nb::shape<-1, -1, 3>, nb::c_contig> taps, bool bind,
           Matrix<Word> out) {
  const size_t rows = out.shape(0), words = out.shape(1), dim = taps.shape(0);
  const size_t number_count = numbers.shape(1), vector_count = vectors.shape(0);
  require(numbers.shape(0) == rows && vectors.shape(1) == rows && vectors.shape(2) == words,
          "rows");
  require(dim <= 512 * blocks_in(words) && taps.shape(1) && taps.shape(1) <= kMostTaps, "taps");
  const auto* all = reinterpret_cast<const Tap*>(taps.data());
  std::uint16_t last_column = 0;
  for (size_t i = 0, count = taps.size() / 3; i < count; ++i)
    last_column = std::max(last_column, all[i].column);
  require(last_column < number_count + vector_count, "a tap's column is out of range");

  const size_t tasks = (rows + 63) / 64, workers = std::min(thread_count(), tasks);
  Scratch<Word> scratch(workers * table_scratch_words(number_count, vector_count));
  const TableJob job{numbers.data(), vectors.data(), all, rows,  number_count,   vector_count,
                     taps.shape(1),  bind,           dim, words, scratch.data(), out.data()};
  run(kernels().table, job, tasks, 4 * dim * job.tap_count, workers);
}

// Replaces each code point by its rank of first appearance, and returns the distinct ones.
nb::list number_letters(Vector<std::uint32_t> letters) {
  std::vector<std::uint32_t> rank_after(256), alphabet;
  std::uint32_t* data = letters.data();
  {
    const WithoutGil released;
    for (size_t i = 0, count = letters.size(); i < count; ++i) {
      const std::uint32_t letter = data[i];
      if (letter >= rank_after.size()) rank_after.resize(size_t{letter} + 1);
      if (!rank_after[letter]) {
        alphabet.push_back(letter);
        rank_after[letter] = static_cast<std::uint32_t>(alphabet.size());
      }
      data[i] = rank_after[letter] - 1;
    }
  }
  nb::list distinct;
  for (const auto letter : alphabet) distinct.append(letter);
  return distinct;
}

void transpose(Matrix<const Word> vectors, Matrix<Word> out) {
  const TransposeJob job{vectors.data(), vectors.shape(0), vectors.shape(1), out.shape(1),
                         out.data()};
  require(out.shape(0) == job.words * 64 && job.out_words * 64 >= job.rows, "output shape");
  run(kernels().transpose, job, (job.rows + 63) / 64, blocks_in(job.words) * 2048, 1);
}

const Bindings bindings([](nb::module_& module) {
  module.def("generate", generate, kInput, kInput, kOutput);
  module.def("count", count, kInput, kInput, kOutput);
  module.def("majority", majority, kInput, kInput, kInput, kInput, kOutput);
  module.def("table", table, kInput, kInput, kInput, kInput, kOutput);
  module.def("number_letters", number_letters, kOutput);
  module.def("transpose", transpose, kInput, kOutput);
});

}  // namespace
}  // namespace hyperbit

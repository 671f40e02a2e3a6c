// A table's cells as UTF-8: where each row starts in the text, and each cell ends within its row.
#pragma once

#include <cstdint>
#include <string_view>

#include "bindings/runner.h"

namespace hyperbit {

class Cells {
 public:
  const size_t rows, columns;

  Cells(const Vector<const std::uint8_t>& text, const Vector<const std::int64_t>& starts,
        const Matrix<const std::uint32_t>& ends)
      : rows(starts.size()),
        columns(ends.shape(1) - 1),
        text_(reinterpret_cast<const char*>(text.data()), text.size()),
        starts_(starts.data()),
        ends_(ends.data()) {
    require(ends.shape(0) == rows && ends.shape(1) > 0, "the shapes differ");
  }

  // substr checks the bounds.
  std::string_view at(size_t row, size_t column) const {
    const std::uint32_t* end = ends_ + row * (columns + 1) + column;
    return text_.substr(static_cast<size_t>(starts_[row]) + end[0], end[1] - end[0]);
  }

 private:
  std::string_view text_;
  const std::int64_t* starts_;
  const std::uint32_t* ends_;
};

}  // namespace hyperbit

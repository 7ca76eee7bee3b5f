#pragma once

#include <algorithm>
#include <cmath>
#include <optional>
#include <vector>

namespace fftlift::rrb {

// Of a small symmetric band matrix, given dense. Rows with a diagonal of 0 stay zeros. Gives
// nothing if a pivot falls below `least_pivot` of its diagonal.
// By Cholesky's factor, which replaces the lower triangle, with 1 over its diagonal.
inline std::optional<std::vector<double>> inverse_of_band(std::vector<double> matrix,
                                                          std::size_t size, std::size_t band,
                                                          double least_pivot) {
  const auto at = [&](std::size_t row, std::size_t column) -> double& {
    return matrix[row * size + column];
  };
  for (std::size_t row = 0; row < size; ++row) {
    if (at(row, row) == 0) continue;
    const std::size_t first = row - std::min(row, band);
    double pivot = at(row, row);
    for (std::size_t column = first; column < row; ++column) {
      for (std::size_t k = first; k < column; ++k) at(row, column) -= at(row, k) * at(column, k);
      at(row, column) *= at(column, column);
      pivot -= at(row, column) * at(row, column);
    }
    if (!(pivot > least_pivot * at(row, row))) return std::nullopt;
    at(row, row) = 1 / std::sqrt(pivot);
  }

  // Each row of the upper triangle follows from the rows below it.
  std::vector<double> inverse(size * size);
  for (std::size_t row = size; row-- > 0;) {
    double* const own = &inverse[row * size];
    const std::size_t end = std::min(size, row + band + 1);
    for (std::size_t k = row + 1; k < end; ++k) {
      const double weight = at(k, row) * at(row, row);
      for (std::size_t column = row + 1; column < size; ++column)
        own[column] -= weight * inverse[k * size + column];
    }
    own[row] = at(row, row) * at(row, row);
    for (std::size_t k = row + 1; k < end; ++k) own[row] -= at(k, row) * at(row, row) * own[k];
    for (std::size_t column = row + 1; column < size; ++column)
      inverse[column * size + row] = own[column];
  }
  return inverse;
}

}  // namespace fftlift::rrb

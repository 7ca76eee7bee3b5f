#pragma once

#include <cstddef>
#include <optional>
#include <vector>

namespace fftlift::rrb {

// Of a small symmetric band matrix, given dense. Rows with a diagonal of 0 stay zeros. Gives
// nothing if a pivot falls below `least_pivot` of its diagonal.
std::optional<std::vector<double>> inverse_of_band(std::vector<double> matrix, std::size_t size,
                                                   std::size_t band, double least_pivot);

}  // namespace fftlift::rrb

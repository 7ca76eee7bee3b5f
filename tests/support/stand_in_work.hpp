// The stand-in device's arithmetic.
#pragma once

#include <cstddef>

#include "layout/steps.hpp"

namespace fftlift::test {

// Every byte 0xff is a NaN in both precisions.
void poison(std::byte* memory, std::size_t bytes);

void host_symmetrize(const FftShape& shape, std::byte* spectrum);
void host_transform(const FftShape& shape, int sign, const std::byte* in, std::byte* out);

}  // namespace fftlift::test

// The stand-in device's arithmetic.
#pragma once

#include <cstddef>

#include "layout/line_pass.hpp"
#include "layout/steps.hpp"

namespace fftlift::test {

// Every byte 0xff is a NaN in both precisions.
void poison(std::byte* memory, std::size_t bytes);

void host_transform(const FftShape& shape, int sign, const std::byte* in, std::byte* out);
// Runs the real kernel body, block by block, on shared memory of exactly the size asked for.
void host_line_pass(const LinePass& pass);

}  // namespace fftlift::test

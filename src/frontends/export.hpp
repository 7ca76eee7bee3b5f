#pragma once

#define FFTLIFT_PUBLIC extern "C" __attribute__((visibility("default")))

// Opens a parenthesised list, to extend it.
#define FFTLIFT_LIST(...) __VA_ARGS__

// A program that uses FFTW and CUDA side by side. Its argument picks how; it exits with 0 if right.
#include <dlfcn.h>
#include <fftw3.h>
#include <unistd.h>

#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>
#include <vector>

#include "fftlift/convolver.hpp"

extern "C" {
long DftiCreateDescriptor_d_1d(void** descriptor, int domain, long length);
long DftiSetValue(void* descriptor, int key, ...);
long DftiCommitDescriptor(void* descriptor);
long DftiComputeForward(void* descriptor, void* array, ...);
long DftiComputeBackward(void* descriptor, void* array, ...);
}

#define REQUIRE(condition) \
  if (!(condition)) std::fprintf(stderr, "wrong: %s\n", #condition), _exit(1)

namespace {

constexpr int n = 1 << 15;
constexpr std::size_t bytes = n * sizeof(fftw_complex);

__global__ void fail() { __trap(); }

__global__ void fill_late(double* values, double value) {
  for (const auto start = clock64(); clock64() - start < 20000000;) {
  }
  values[threadIdx.x] = value;
}

void transform(int times = 1, void* array = nullptr) {
  static void* const own = std::malloc(bytes);
  static double height = 0;
  auto* const data = static_cast<fftw_complex*>(array != nullptr ? array : own);
  for (int time = 0; time < times; ++time) {
    const fftw_plan plan = fftw_plan_dft_1d(n, data, data, FFTW_FORWARD, FFTW_ESTIMATE);
    std::memset(data, 0, bytes);
    data[1][0] = ++height;
    fftw_execute(plan);
    fftw_destroy_plan(plan);
    REQUIRE(std::fabs(data[n / 4][1] / height + 1) < 1e-13);
  }
}

void keep_state() {
  int devices = 0;
  int current = -1;
  void* huge = nullptr;
  cudaGetDeviceCount(&devices);
  cudaSetDevice(devices - 1);
  cudaMalloc(&huge, std::size_t{1} << 50);
  transform();
  REQUIRE(cudaGetLastError() == cudaErrorMemoryAllocation);
  REQUIRE(cudaGetDevice(&current) == cudaSuccess && current == devices - 1);
  transform();
  REQUIRE(cudaGetLastError() == cudaSuccess);
}

// fftlift starts, allocates and waits in the middle of the program's capture.
void capture_a_graph(unsigned stream_flags) {
  cudaStream_t stream = nullptr;
  cudaGraph_t graph = nullptr;
  std::size_t nodes = 0;
  cudaStreamCreateWithFlags(&stream, stream_flags);
  REQUIRE(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal) == cudaSuccess);
  fail<<<1, 1, 0, stream>>>();
  transform(3);
  REQUIRE(cudaStreamEndCapture(stream, &graph) == cudaSuccess);
  REQUIRE(cudaGraphGetNodes(graph, nullptr, &nodes) == cudaSuccess && nodes == 1);
  transform();
}

void use_own_pins() {
  transform(8);
  void* pinned = nullptr;
  std::vector<char> registered(bytes);
  REQUIRE(cudaMallocHost(&pinned, bytes) == cudaSuccess);
  REQUIRE(cudaHostRegister(registered.data(), bytes / 2, 0) == cudaSuccess);
  transform(8, pinned);
  transform(8, registered.data());
  REQUIRE(cudaHostUnregister(registered.data()) == cudaSuccess);
}

void fill_the_card() {
  transform();
  std::vector<void*> blocks;
  for (std::size_t size = std::size_t{1} << 36; size >= (1 << 20); size /= 2) {
    for (void* block = nullptr; cudaMalloc(&block, size) == cudaSuccess;) blocks.push_back(block);
  }
  const std::vector<double> two{2};
  std::vector<double> grid(1 << 22, 1);
  fftlift::Convolver<double, 2> convolver({2048, 2048});
  convolver.set_kernel(two.data(), {1, 1});
  convolver.apply(grid.data(), grid.data());
  for (void* const block : blocks) cudaFree(block);
  convolver.apply(grid.data(), grid.data());
  REQUIRE(std::fabs(grid[12345] - 4) < 1e-12);
}

// The input is still being written, on the default stream, when the call is made.
void convolve_on_the_device() {
  const std::vector<double> ones(3, 1);
  double* grid = nullptr;
  double middle = 0;
  cudaMalloc(&grid, 64 * sizeof(double));
  fftlift::Convolver<double, 1> convolver({64});
  convolver.set_kernel(ones.data(), {3});
  for (int call = 1; call <= 3; ++call) {
    fill_late<<<1, 64>>>(grid, call);
    convolver.apply(grid, grid);
    cudaMemcpy(&middle, grid + 30, sizeof middle, cudaMemcpyDeviceToHost);
    REQUIRE(std::fabs(middle - 3 * call) < 1e-13);
  }
}

// The same small plan and descriptor run on the host first, before the program has started CUDA.
void transform_on_the_device(bool on_a_stream) {
  constexpr int points = 64;
  std::vector<double> host(2 * points + 2, 1);
  const fftw_plan plan =
      fftw_plan_r2r_1d(points, host.data(), &host[points], FFTW_REDFT10, FFTW_ESTIMATE);
  for (int call = 0; call < 3; ++call) fftw_execute(plan);
  double* grid = nullptr;
  cudaStream_t stream = nullptr;
  cudaMalloc(&grid, host.size() * sizeof(double));
  if (on_a_stream) cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  fftlift_set_stream(stream);
  for (int call = 1; call <= 4; ++call) {
    fill_late<<<1, points, 0, stream>>>(grid, call);
    fftw_execute_r2r(plan, grid, grid + points);
    const bool is_done = cudaStreamQuery(stream) == cudaSuccess;
    REQUIRE(call <= 2 || is_done != on_a_stream);
    cudaMemcpyAsync(host.data(), grid + points, sizeof(double), cudaMemcpyDeviceToHost, stream);
    cudaStreamSynchronize(stream);
    REQUIRE(std::fabs(host[0] - 2 * points * call) < 1e-12);
  }

  // In place, with the spectrum packed as by default in older releases of MKL, and not packed.
  for (const int storage : {40, 39}) {
    void* descriptor = nullptr;
    REQUIRE(DftiCreateDescriptor_d_1d(&descriptor, 33, points) == 0 &&
            DftiSetValue(descriptor, 10, storage) == 0 && DftiCommitDescriptor(descriptor) == 0);
    fill_late<<<1, points, 0, stream>>>(grid, 2);
    REQUIRE(DftiComputeForward(descriptor, grid) == 0 &&
            DftiComputeBackward(descriptor, grid) == 0);
    cudaMemcpyAsync(host.data(), grid + 5, sizeof(double), cudaMemcpyDeviceToHost, stream);
    cudaStreamSynchronize(stream);
    REQUIRE(std::fabs(host[0] - 2 * points) < 1e-12);
  }
}

void lose_the_device(const std::string& how) {
  const double one = 1;
  double value = 5;
  fftlift::Convolver<double, 1> convolver({1});
  convolver.set_kernel(&one, {1});
  transform(8);
  if (how == "context-reset") {
    void* const reset = dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuDevicePrimaryCtxReset_v2");
    REQUIRE(reinterpret_cast<int (*)(int)>(reset)(0) == 0);
  } else if (how == "device-reset") {
    REQUIRE(cudaDeviceReset() == cudaSuccess && cudaFree(nullptr) == cudaSuccess);
  } else {
    fail<<<1, 1>>>();
    REQUIRE(cudaDeviceSynchronize() != cudaSuccess);
  }
  transform(2);
  convolver.apply(&value, &value);
  REQUIRE(std::fabs(value - 5) < 1e-14);
}

}  // namespace

int main(int argc, char** argv) {
  const std::string mode = argc > 1 ? argv[1] : "";
  if (mode == "state") keep_state();
  if (mode == "capture") capture_a_graph(cudaStreamNonBlocking);
  if (mode == "blocking-capture") capture_a_graph(cudaStreamDefault);
  if (mode == "pins") use_own_pins();
  if (mode == "full") fill_the_card();
  if (mode == "arrays" || mode == "stream") transform_on_the_device(mode == "stream");
  if (mode == "device") convolve_on_the_device();
  if (mode == "device-reset" || mode == "context-reset" || mode == "trap") lose_the_device(mode);
}

#include "bench/gpu_rivals.hpp"

#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>

#include "base/error.hpp"
#include "bench/fftw_contender.hpp"
#include "device/module.hpp"

namespace fftlift::bench {
namespace {

// The least that any GPU transform of a host array can do without overlap: upload from pinned
// memory, cuFFT, download to pinned memory. cuFFT has no r2r, so there it is the copies alone.
class Floor final : public Contender {
 public:
  Floor(Device& device, const FftShape& shape)
      : device_(device),
        shape_(shape),
        stream_(device.make_stream()),
        fft_(shape.kind != Kind::r2r ? device.make_fft(shape) : nullptr),
        in_(device.allocate(shape.input_bytes())),
        out_(device.allocate(shape.output_bytes())),
        work_(device.allocate(fft_ ? fft_->work_bytes() + 1 : 1)) {}

  bool needs_own_arrays() const override { return true; }
  Memory allocate(std::size_t bytes) override { return device_.allocate_pinned(bytes); }

  void transform(void* in, void* out) override {
    stream_->upload(in_.get(), static_cast<std::byte*>(in), Rows{shape_.input_bytes()});
    if (fft_) {
      fft_->queue(*stream_, shape_.kind == Kind::c2r ? backward_sign : forward_sign, in_.get(),
                  out_.get(), work_.get());
    }
    stream_->download(static_cast<std::byte*>(out), (fft_ ? out_ : in_).get(),
                      Rows{shape_.output_bytes()});
    stream_->finish();
  }

 private:
  Device& device_;
  FftShape shape_;
  std::unique_ptr<Stream> stream_;
  std::unique_ptr<Fft> fft_;
  Memory in_;
  Memory out_;
  Memory work_;
};

template <class Message>
bool send_message(int socket, const Message& message) {
  return send(socket, &message, sizeof message, MSG_NOSIGNAL) == sizeof message;
}

template <class Message>
bool receive_message(int socket, Message& message) {
  return recv(socket, &message, sizeof message, MSG_WAITALL) == sizeof message;
}

}  // namespace

// It lies beside the cuFFT that the CUDA module has loaded, with the same version.
void* open_cufftw() {
  for (const std::string version : {".so.12", ".so.11"}) {
    void* const cufft = dlopen(("libcufft" + version).c_str(), RTLD_NOW | RTLD_NOLOAD);
    if (cufft == nullptr) continue;
    const std::string folder = folder_of(file_holding(dlsym(cufft, "cufftCreate")));
    return dlopen((folder + "/libcufftw").append(version).c_str(), RTLD_NOW | RTLD_LOCAL);
  }
  return nullptr;
}

GpuRivals::GpuRivals(const Options& options, const Settings& settings,
                     const std::string& library_folder) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()) != 0 || (child_ = fork()) < 0) {
    throw Error("cannot start a second process");
  }
  socket_ = ends[child_ == 0 ? 1 : 0];
  close(ends[child_ == 0 ? 0 : 1]);
  if (child_ == 0) {
    serve(options, settings, library_folder);
    _exit(0);
  }
  receive_message(socket_, greeting_);
}

GpuRivals::~GpuRivals() {
  close(socket_);
  waitpid(child_, nullptr, 0);
}

GpuRivals::Results GpuRivals::measure(std::size_t case_index) const {
  Results results;
  if (has_gpu() && send_message(socket_, case_index)) receive_message(socket_, results);
  return results;
}

void GpuRivals::serve(const Options& options, const Settings& settings,
                      const std::string& library_folder) const {
  Greeting greeting;
  std::unique_ptr<Device> device;
  try {
    device = open_device_module(library_folder, {settings.device});
    device->name().copy(greeting.text.data(), greeting.text.size() - 1);
    greeting.has_gpu = true;
  } catch (const DeviceError& error) {
    std::string(error.what()).copy(greeting.text.data(), greeting.text.size() - 1);
  }
  send_message(socket_, greeting);
  void* const cufftw = open_cufftw();

  for (std::size_t index = 0; device && receive_message(socket_, index);) {
    const Case& benchmark = options.cases[index];
    void* const fftw = open_fftw(benchmark.shape.precision, settings.fftw_location);
    Results results;
    const bool only_copies = benchmark.shape.kind == Kind::r2r;
    const Workload workload = only_copies ? Workload(benchmark) : Workload(benchmark, fftw);
    results.floor = measure_alone(workload, options.seconds, [&] {
      return std::make_unique<Floor>(*device, benchmark.shape);
    });
    if (cufftw != nullptr && !only_copies) {
      results.cufftw = measure_alone(workload, options.seconds, [&] {
        return std::make_unique<FftwContender>(cufftw, benchmark, flag::estimate, [] {});
      });
    }
    send_message(socket_, results);
  }
}

}  // namespace fftlift::bench

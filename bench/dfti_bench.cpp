// CONTACT's calls to DFTI, on MKL and on fftlift.
#include <array>
#include <cstdlib>
#include <optional>

#include "base/clock.hpp"
#include "base/error.hpp"
#include "bench/families.hpp"
#include "bench/fftw_contender.hpp"
#include "frontends/dfti/constants.hpp"

namespace fftlift::bench {
namespace {

using dfti::Key;

// Returns null if the loader finds no MKL.
void* open_mkl() {
  setenv("MKL_THREADING_LAYER", "sequential", 1);
  for (const std::string version : {".3", ".2", ".1", ""}) {
    if (void* const mkl = dlopen(("libmkl_rt.so" + version).c_str(), RTLD_NOW | RTLD_LOCAL))
      return mkl;
  }
  return nullptr;
}

// Calls a library through its Fortran entry points.
class DftiNames {
 public:
  explicit DftiNames(void* library) : library_(library) {}

  // Both sides' strides are given, since MKL's default for one has changed between releases.
  void* describe(const FftShape& shape) const {
    const std::array<int, 2> lengths{static_cast<int>(shape.n[1]), static_cast<int>(shape.n[0])};
    const std::array<int, 3> real{0, 1, lengths[0]};
    const std::array<int, 3> spectrum{0, 1, lengths[0] / 2 + 1};
    const double scale = 1.0 / lengths[0] / lengths[1];
    const int rank = 2;
    const bool backward = shape.kind == Kind::c2r;
    void* handle = nullptr;
    const auto set = [&](Setter setter, Key key, const void* to) {
      return setter(&handle, &key, to);
    };
    if (create_(&handle, &dfti::value::double_precision, &dfti::value::real, &rank,
                lengths.data()) != 0 ||
        set(set_number_, Key::placement, &dfti::value::not_inplace) != 0 ||
        set(set_number_, Key::conjugate_even_storage, &dfti::value::complex_complex) != 0 ||
        set(set_list_, Key::input_strides, backward ? &spectrum : &real) != 0 ||
        set(set_list_, Key::output_strides, backward ? &real : &spectrum) != 0 ||
        set(set_scale_, Key::backward_scale, &scale) != 0 || commit_(&handle) != 0) {
      throw Error("a library refused this descriptor");
    }
    return handle;
  }
  void compute(void* handle, Kind kind, void* in, void* out) const {
    (kind == Kind::c2r ? backward_ : forward_)(&handle, in, out);
  }
  void release(void* handle) const { free_(&handle); }

 private:
  using Setter = int (*)(void**, const Key*, const void*);
  using Compute = int (*)(void**, void*, void*);
  using Create = int (*)(void**, const int*, const int*, const int*, const int*);
  using Plain = int (*)(void**);

  void* library_;
  Create create_ = find_symbol<Create>(library_, "dfti_create_descriptor_highd_");
  Setter set_number_ = find_symbol<Setter>(library_, "dfti_set_value_intval_");
  Setter set_list_ = find_symbol<Setter>(library_, "dfti_set_value_intvec_");
  Setter set_scale_ = find_symbol<Setter>(library_, "dfti_set_value_dblval_");
  Plain commit_ = find_symbol<Plain>(library_, "dfti_commit_descriptor_external_");
  Compute forward_ = find_symbol<Compute>(library_, "dfti_compute_forward_dz_");
  Compute backward_ = find_symbol<Compute>(library_, "dfti_compute_backward_zd_");
  Plain free_ = find_symbol<Plain>(library_, "dfti_free_descriptor_external_");
};

void undo_scale(const FftShape& shape, void* out) {
  if (shape.kind != Kind::c2r) return;
  const std::int64_t points = shape.n[0] * shape.n[1];
  for (std::int64_t i = 0; i < points; ++i)
    static_cast<double*>(out)[i] *= static_cast<double>(points);
}

// It makes a new descriptor for every third call, which is not timed.
class DftiContender final : public Contender {
 public:
  DftiContender(void* library, const FftShape& shape) : names_(library), shape_(shape) {}
  ~DftiContender() override { names_.release(handle_); }

  void before_call(void* /*in*/) override {
    if (++calls_ % 3 != 0) return;
    names_.release(handle_);
    handle_ = names_.describe(shape_);
  }
  void transform(void* in, void* out) override { names_.compute(handle_, shape_.kind, in, out); }
  void after_call(void* out) override { undo_scale(shape_, out); }

 private:
  const DftiNames names_;
  const FftShape shape_;
  void* handle_ = names_.describe(shape_);
  int calls_ = 0;
};

double descriptor_seconds(const DftiNames& names, const FftShape& shape) {
  constexpr int at_once = 10;
  std::vector<double> samples;
  for (int sample = 0; sample < 21; ++sample) {
    const double start = now();
    for (int i = 0; i < at_once; ++i) names.release(names.describe(shape));
    samples.push_back((now() - start) / at_once);
  }
  return median_of(samples);
}

// Sizes that CONTACT pads small grids to, in as many shapes as one of its runs of small cases has.
std::vector<Workload> small_workloads(const Library& library) {
  constexpr std::array lengths{18, 20, 24, 28, 30, 32, 36, 40, 42, 48, 54, 60};
  std::vector<Workload> workloads;
  for (std::size_t shape = 0; shape < 124; ++shape) {
    const std::string sizes = std::to_string(lengths.at(shape / lengths.size())) + "x" +
                              std::to_string(lengths.at(shape % lengths.size()));
    for (const char* const kind : {"r2c:", "c2r:"}) {
      workloads.emplace_back(parse_case(kind + sizes), library.fftw(Precision::f64));
    }
  }
  return workloads;
}

// The whole of such a run, first plans included: 87,936 descriptors and 276,480 transforms. One
// result in 37 is checked, off the clock.
Measurement measure_mix(const DftiNames& names, const std::vector<Workload>& workloads) {
  constexpr std::size_t descriptors = 87936;
  constexpr std::size_t transforms = 276480;
  Measurement total{0};
  for (std::size_t made = 0; made < descriptors; ++made) {
    const Workload& workload = workloads[made % workloads.size()];
    const FftShape& shape = workload.benchmark().shape;
    const Memory in = allocate_plainly(shape.input_bytes());
    const Memory out = allocate_plainly(shape.output_bytes());
    workload.write_input(in.get(), made);
    const double start = now();
    void* const handle = names.describe(shape);
    for (std::size_t call = made * transforms / descriptors;
         call < (made + 1) * transforms / descriptors; ++call) {
      names.compute(handle, shape.kind, in.get(), out.get());
    }
    names.release(handle);
    total.seconds += now() - start;
    if (made % 37 != 0) continue;
    undo_scale(shape, out.get());
    total.error = std::max(total.error, workload.error(out.get(), made));
    total.wrong |= !(workload.error(out.get(), made) <= workload.tolerance());
  }
  return total;
}

}  // namespace

Row measure_dfti(const Library& library, const Case& benchmark, Device* /*device*/) {
  void* const ours = cli::open_library(cli::dfti_library_name);
  void* const mkl = open_mkl();
  Row row{benchmark, {}, {}};
  if (benchmark.mix) {
    const std::vector<Workload> workloads = small_workloads(library);
    row.times["fftlift"] = measure_mix(DftiNames(ours), workloads);
    if (mkl != nullptr) row.times["mkl"] = measure_mix(DftiNames(mkl), workloads);
    return row;
  }

  void* const fftw = library.fftw(Precision::f64);
  const Workload workload(benchmark, fftw);
  Timer on_fftw(library.transformer(fftw, benchmark, 1, flag::measure), workload);
  Timer on_ours(std::make_unique<DftiContender>(ours, benchmark.shape), workload);
  std::vector<Timer*> timers{&on_fftw, &on_ours};
  std::optional<Timer> on_mkl;
  if (mkl != nullptr)
    timers.push_back(
        &on_mkl.emplace(std::make_unique<DftiContender>(mkl, benchmark.shape), workload));
  library.settle(on_ours);
  row.figures = {{"gpu_share", library.measure(timers, on_ours)},
                 {"descriptor_seconds", descriptor_seconds(DftiNames(ours), benchmark.shape)}};
  row.times = {{"fftw", on_fftw.result()}, {"fftlift", on_ours.result()}};
  if (on_mkl) {
    Measurement& theirs = row.times["mkl"] = on_mkl->result();
    theirs.wrong = theirs.error > 4 * workload.tolerance();  // It is less exact for large primes.
    row.figures["mkl_descriptor_seconds"] = descriptor_seconds(DftiNames(mkl), benchmark.shape);
  }
  return row;
}

}  // namespace fftlift::bench

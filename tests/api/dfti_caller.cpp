#include "api/dfti_caller.hpp"

#include <algorithm>

#include "support/backend.hpp"

namespace fftlift::test {
namespace {

using dfti::Key;

bool dfti_can_express(const Problem& problem) {
  const auto suits = [&](const Dim& dim) {
    const bool same =
        problem.kind != Kind::c2c || !problem.in_place || dim.in_stride == dim.out_stride;
    return dim.in_stride != 0 && dim.out_stride != 0 && same;
  };
  return problem.kind != Kind::r2r && !problem.split && problem.batch.size() <= 1 &&
         std::all_of(problem.dims.begin(), problem.dims.end(), suits) &&
         std::all_of(problem.batch.begin(), problem.batch.end(), suits);
}

}  // namespace

void* our_dfti() {
  static void* const library = dlopen(build_path("lib/libfftlift_dfti.so").c_str(), RTLD_NOW);
  return library;
}

DftiDescriptor::DftiDescriptor(void* library, bool fortran, Precision precision, bool real,
                               std::vector<long> lengths)
    : library_(library), fortran_(fortran) {
  int width =
      precision == Precision::f64 ? dfti::value::double_precision : dfti::value::single_precision;
  int domain = real ? dfti::value::real : dfti::value::complex;
  int rank = static_cast<int>(lengths.size());
  const std::string name =
      std::string("DftiCreateDescriptor_") + (precision == Precision::f64 ? "d" : "s");
  if (fortran) {
    std::vector<int> reversed(lengths.rbegin(), lengths.rend());
    status = call_fortran(rank == 1 ? "create_descriptor_1d" : "create_descriptor_highd", &handle,
                          &width, &domain, &rank, reversed.data());
  } else if (rank == 1) {
    status = call_c((name + "_1d").c_str(), &handle, domain, lengths[0]);
  } else {
    status = call_c((name + "_md").c_str(), &handle, domain, long{rank}, lengths.data());
  }
}

DftiDescriptor::DftiDescriptor(const DftiDescriptor& other)
    : library_(other.library_), fortran_(other.fortran_) {
  status = fortran_ ? call_fortran("copy_descriptor_external", &other.handle, &handle)
                    : call_c("DftiCopyDescriptor", other.handle, &handle);
}

DftiDescriptor::~DftiDescriptor() {
  fortran_ ? call_fortran("free_descriptor_external", &handle)
           : call_c("DftiFreeDescriptor", &handle);
}

long DftiDescriptor::set(Key key, long number) {
  int narrow = static_cast<int>(number);
  return fortran_ ? call_fortran("set_value_intval", &handle, &key, &narrow)
                  : call_c("DftiSetValue", handle, key, number);
}

long DftiDescriptor::set_scale(Key key, double scale) {
  if (!fortran_) return call_c("DftiSetValue", handle, key, scale);
  auto narrow = static_cast<float>(scale);
  return get(Key::precision) == dfti::value::double_precision
             ? call_fortran("set_value_dblval", &handle, &key, &scale)
             : call_fortran("set_value_sglval", &handle, &key, &narrow);
}

long DftiDescriptor::set_strides(Key key, std::vector<long> strides) {
  if (!fortran_) return call_c("DftiSetValue", handle, key, strides.data());
  std::reverse(strides.begin() + 1, strides.end());
  std::vector<int> narrow(strides.begin(), strides.end());
  return call_fortran("set_value_intvec", &handle, &key, narrow.data());
}

long DftiDescriptor::get(Key key) const {
  long number = 0;  // An int fills its low half.
  fortran_ ? call_fortran("get_value_intval", &handle, &key, &number)
           : call_c("DftiGetValue", handle, key, &number);
  return number;
}

long DftiDescriptor::commit() {
  return fortran_ ? call_fortran("commit_descriptor_external", &handle)
                  : call_c("DftiCommitDescriptor", handle);
}

long DftiDescriptor::compute(bool backward, void* in, void* out) {
  if (!fortran_)
    return call_c(backward ? "DftiComputeBackward" : "DftiComputeForward", handle, in, out);
  const bool wide = get(Key::precision) == dfti::value::double_precision;
  const char complex = wide ? 'z' : 'c';
  const char real = wide ? 'd' : 's';
  const char first = get(Key::forward_domain) == dfti::value::real ? real : complex;
  const std::string name = backward ? "compute_backward_" : "compute_forward_";
  if (get(Key::placement) == dfti::value::inplace) return call_fortran(name + first, &handle, in);
  return call_fortran(name + (backward ? std::string{complex, first} : std::string{first, complex}),
                      &handle, in, out);
}

long DftiRequest::run(void* library, const Arrays& arrays) const {
  std::vector<long> lengths;
  std::vector<long> in{in_offset};
  std::vector<long> out{out_offset};
  for (const Dim& dim : problem.dims) {
    lengths.push_back(dim.n);
    in.push_back(dim.in_stride);
    out.push_back(dim.out_stride);
  }
  DftiDescriptor descriptor(library, fortran, problem.precision, problem.kind != Kind::c2c,
                            lengths);
  const bool backward = problem.sign == backward_sign;
  const auto key = [&](bool input, Key by_role, Key of_forward, Key of_backward) {
    if (!by_domain) return by_role;
    return input != backward ? of_forward : of_backward;
  };
  std::vector<long> statuses{
      descriptor.status,
      descriptor.set_scale(backward ? Key::backward_scale : Key::forward_scale, problem.scale)};
  if (!problem.in_place)
    statuses.push_back(descriptor.set(Key::placement, dfti::value::not_inplace));
  if (!default_strides) {
    statuses.insert(
        statuses.end(),
        {descriptor.set_strides(key(true, Key::input_strides, Key::fwd_strides, Key::bwd_strides),
                                in),
         descriptor.set_strides(key(false, Key::output_strides, Key::fwd_strides, Key::bwd_strides),
                                out)});
  }
  for (const Dim& batch : problem.batch) {
    statuses.insert(
        statuses.end(),
        {descriptor.set(Key::number_of_transforms, batch.n),
         descriptor.set(key(true, Key::input_distance, Key::fwd_distance, Key::bwd_distance),
                        batch.in_stride),
         descriptor.set(key(false, Key::output_distance, Key::fwd_distance, Key::bwd_distance),
                        batch.out_stride)});
  }
  statuses.push_back(descriptor.commit());
  for (const long status : statuses) {
    if (status != 0) return status;
  }
  const auto before = [](void* array, long offset, std::size_t bytes) {
    return static_cast<std::byte*>(array) - offset * static_cast<long>(bytes);
  };
  return descriptor.compute(backward, before(arrays.in, in_offset, input_element_bytes(problem)),
                            before(arrays.out, out_offset, output_element_bytes(problem)));
}

DftiRequest random_dfti_request(RandomProblems& random, int points) {
  DftiRequest request{random.next(points), random.one_in(2), random.one_in(2), random.one_in(4)};
  Problem& problem = request.problem;
  while (!dfti_can_express(problem)) problem = random.next(points);
  const int sign = problem.sign;
  if (request.default_strides) {
    std::vector<int> lengths;
    for (const Dim& dim : problem.dims) lengths.push_back(static_cast<int>(dim.n));
    request.by_domain = true;
    problem = dense_problem(problem.kind, lengths, static_cast<int>(count_of(problem.batch)),
                            problem.in_place, problem.precision);
  }
  if (problem.kind == Kind::c2c) problem.sign = sign == forward_sign ? forward_sign : backward_sign;
  if (!request.default_strides) {
    const long complex_numbers = random.between(0, 3);
    request.in_offset = complex_numbers * (has_complex_input(problem.kind) ? 1 : 2);
    request.out_offset = problem.in_place
                             ? complex_numbers * (has_complex_output(problem.kind) ? 1 : 2)
                             : random.between(0, 3);
  }
  if (random.one_in(2)) problem.scale = random.between(1, 99) / -64.0;
  problem.keeps_input = !problem.in_place;
  return request;
}

std::string describe(const DftiRequest& request) {
  return describe(request.problem) + (request.fortran ? ", Fortran" : ", C") +
         (request.by_domain ? ", by domain" : "") +
         (request.default_strides ? ", default strides" : "");
}

}  // namespace fftlift::test

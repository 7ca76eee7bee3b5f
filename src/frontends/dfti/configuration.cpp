#include "frontends/dfti/configuration.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "base/numbers.hpp"

namespace fftlift::dfti {
namespace {

using Storage = Configuration::Storage;

[[noreturn]] void inconsistent(const std::string& why) {
  throw Refusal(inconsistent_configuration, why);
}

// The place in `lengths` of the dimension that is this many from the halved one.
std::size_t from_fastest(const Configuration& c, std::size_t steps) {
  return c.column_major != 0 ? steps : c.rank - 1 - steps;
}

Storage or_default(Storage storage, const Configuration& c, bool of_spectrum) {
  if (!storage.has_strides()) storage.strides = default_strides(c, of_spectrum);
  return storage;
}

// The input's and the output's, as the program counts them. An input that is not described is laid
// out as the forward domain in both directions, as in MKL.
std::array<Storage, 2> storages_of(const Configuration& c, bool backward) {
  const bool by_role = c.input.is_set() || c.output.is_set();
  if (by_role && (c.forward_domain.is_set() || c.backward_domain.is_set())) {
    inconsistent("DFTI_INPUT_* and DFTI_OUTPUT_* cannot be mixed with DFTI_FWD_* and DFTI_BWD_*");
  }
  const Storage first = or_default(by_role ? c.input : c.forward_domain, c, false);
  if (c.placement == value::inplace && (c.domain == value::complex || c.is_ccs())) {
    return {first, first};
  }
  if (by_role) {
    const bool by_default = !c.input.has_strides() && !c.output.has_strides();
    return {by_default ? or_default(c.input, c, backward) : first,
            or_default(c.output, c, !backward)};
  }
  const Storage second = or_default(c.backward_domain, c, true);
  return backward ? std::array{second, first} : std::array{first, second};
}

void check_storage(const Configuration& c, const Storage& storage) {
  double reach =
      std::abs(static_cast<double>(storage.strides[0])) +
      std::abs(static_cast<double>(storage.distance)) * static_cast<double>(c.transforms);
  for (std::size_t d = 0; d < c.rank; ++d) {
    if (storage.strides[d + 1] == 0 && c.lengths[d] > 1) {
      inconsistent("a stride is 0. The offset comes first, and Fortran's integers have 4 bytes");
    }
    reach +=
        std::abs(static_cast<double>(storage.strides[d + 1])) * static_cast<double>(c.lengths[d]);
  }
  if (c.transforms > 1 && storage.distance == 0) {
    inconsistent("DFTI_NUMBER_OF_TRANSFORMS is above 1, but a distance is not set");
  }
  if (reach > 1e15) inconsistent("the strides reach beyond any memory");
}

// A CCS spectrum is an array of complex numbers, but for the unit of its distance.
void count_in_complex_numbers(const Configuration& c, Storage& spectrum) {
  if (c.rank > 1) {
    throw Refusal(unimplemented,
                  "DFTI_COMPLEX_REAL storage in more than one dimension is not supported");
  }
  if (spectrum.strides[1] != 1 || (c.transforms > 1 && spectrum.distance % 2 != 0)) {
    throw Refusal(unimplemented,
                  "DFTI_CCS_FORMAT with a stride, or an odd distance, is not supported");
  }
  spectrum.distance /= 2;
}

Task task_of(const Configuration& c, bool backward) {
  auto [in, out] = storages_of(c, backward);
  check_storage(c, in);
  check_storage(c, out);
  if (c.is_ccs()) count_in_complex_numbers(c, backward ? in : out);

  Problem problem;
  problem.precision = c.real_type();
  if (c.domain == value::real) problem.kind = backward ? Kind::c2r : Kind::r2c;
  problem.sign = backward ? backward_sign : forward_sign;
  for (std::size_t steps = c.rank; steps-- > 0;) {
    const std::size_t d = from_fastest(c, steps);
    problem.dims.push_back({c.lengths[d], in.strides[d + 1], out.strides[d + 1]});
  }
  if (c.transforms > 1) problem.batch = {{c.transforms, in.distance, out.distance}};
  problem.in_place = c.placement == value::inplace;
  problem.scale = c.scales.at(backward ? 1 : 0);
  problem.keeps_input = !problem.in_place;

  const auto unit = [&](std::size_t element_bytes) {
    return static_cast<std::ptrdiff_t>(c.is_ccs() ? real_bytes(problem.precision) : element_bytes);
  };
  return {problem, in.strides[0] * unit(input_element_bytes(problem)),
          out.strides[0] * unit(output_element_bytes(problem))};
}

bool rows_start_together(const Task& task) {
  const Problem& problem = task.problem;
  const auto together = [&](const Dim& dim) {
    return dim.n == 1 ||
           dim.in_stride * static_cast<std::ptrdiff_t>(input_element_bytes(problem)) ==
               dim.out_stride * static_cast<std::ptrdiff_t>(output_element_bytes(problem));
  };
  return task.in_offset == task.out_offset &&
         std::all_of(problem.dims.begin(), problem.dims.end() - 1, together) &&
         std::all_of(problem.batch.begin(), problem.batch.end(), together);
}

}  // namespace

// Older releases of MKL stored it so by default, and their programs name only one of the two.
bool Configuration::is_ccs() const {
  return domain == value::real &&
         (conjugate_even_storage == value::complex_real ||
          (conjugate_even_storage == 0 && packed_format == value::ccs_format));
}

// Every field has eight bytes, so there is no padding.
bool operator==(const Configuration& a, const Configuration& b) {
  return std::memcmp(&a, &b, sizeof a) == 0;  // NOLINT(*-memory-comparison)
}

std::size_t hash_of(const Configuration& c) {
  return hash_with(c.rank, c.lengths[0], c.lengths[1], c.lengths[2], c.transforms,
                   c.input.strides[c.rank], c.output.strides[c.rank]);
}

std::array<Task, 2> tasks_of(const Configuration& configuration) {
  std::array tasks{task_of(configuration, false), task_of(configuration, true)};
  if (configuration.placement == value::inplace && !rows_start_together(tasks[0]) &&
      !rows_start_together(tasks[1])) {
    inconsistent(
        "in place, the real array's offset, outer strides and distance must be twice the "
        "spectrum's");
  }
  return tasks;
}

List default_strides(const Configuration& c, bool of_spectrum) {
  List strides{};
  std::int64_t inside = 1;
  for (std::size_t steps = 0; steps < c.rank; ++steps) {
    const std::size_t d = from_fastest(c, steps);
    strides[d + 1] = inside;
    std::int64_t n = c.lengths[d];
    if (steps == 0 && c.domain == value::real && (of_spectrum || c.placement == value::inplace)) {
      n = (n / 2 + 1) * (of_spectrum ? 1 : 2);
    }
    inside *= n;
  }
  return strides;
}

}  // namespace fftlift::dfti

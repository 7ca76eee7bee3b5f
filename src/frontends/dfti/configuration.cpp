#include "frontends/dfti/configuration.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "base/numbers.hpp"
#include "base/text.hpp"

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
  Storage given = by_role ? c.input : c.forward_domain;
  const bool has_one_layout =
      c.placement == value::inplace && (c.domain == value::complex || c.is_packed());
  if (has_one_layout && !given.has_strides()) given.strides = c.backward_domain.strides;
  if (has_one_layout && given.distance == 0) given.distance = c.backward_domain.distance;
  const Storage first = or_default(given, c, false);
  if (has_one_layout) return {first, first};
  if (by_role) {
    const bool by_default = !c.input.has_strides() && !c.output.has_strides();
    return {by_default ? or_default(c.input, c, backward) : first,
            or_default(c.output, c, !backward)};
  }
  const Storage second = or_default(c.backward_domain, c, true);
  return backward ? std::array{second, first} : std::array{first, second};
}

void check_storage(const Configuration& c, const Storage& storage, bool may_repeat) {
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
  if (c.transforms > 1 && storage.distance == 0 && !may_repeat) {
    inconsistent("DFTI_NUMBER_OF_TRANSFORMS is above 1, but a distance is not set");
  }
  if (reach > 1e15) inconsistent("the strides reach beyond any memory");
}

// A CCS spectrum of one line is an array of complex numbers, but for the unit of its distance.
bool is_plain_ccs(const Configuration& c, const Storage& spectrum) {
  return c.rank == 1 && c.format() == value::ccs_format && spectrum.strides[1] == 1 &&
         (c.transforms == 1 || spectrum.distance % 2 == 0);
}

// Puts a dense array of complex numbers in the place of `spectrum`.
Packing unpack(const Configuration& c, Storage& spectrum) {
  if (c.rank > 2)
    throw Refusal(unimplemented, "DFTI_COMPLEX_REAL storage has one or two dimensions");
  const std::size_t along = from_fastest(c, 0);
  const std::size_t across = from_fastest(c, c.rank - 1);
  const Packing packing{
      c.format(),
      {c.transforms, c.rank == 2 ? c.lengths[across] : 1, c.lengths[along]},
      {spectrum.distance, spectrum.strides[across + 1], spectrum.strides[along + 1]},
      c.rank == 2 && c.lengths[across] > 1};
  const std::int64_t half = c.lengths[along] / 2 + 1;
  spectrum.strides[across + 1] = half;
  spectrum.strides[along + 1] = 1;
  spectrum.distance = half * packing.counts[1];
  return packing;
}

Task task_of(const Configuration& c, bool backward) {
  auto [in, out] = storages_of(c, backward);
  const bool is_lenient = c.defaults == Release::packed || c.defaults == Release::unpadded;
  check_storage(c, in, is_lenient && c.placement == value::not_inplace);
  check_storage(c, out, false);
  Storage& spectrum = backward ? in : out;
  std::optional<Packing> packing;
  if (c.is_packed() && is_plain_ccs(c, spectrum)) {
    spectrum.distance /= 2;
  } else if (c.is_packed()) {
    packing = unpack(c, spectrum);
  }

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
  problem.split = c.domain == value::complex && c.complex_storage == value::real_real;

  const auto unit = [&](std::size_t element_bytes) {
    return static_cast<std::ptrdiff_t>(c.is_packed() ? real_bytes(problem.precision)
                                                     : element_bytes);
  };
  return {problem, in.strides[0] * unit(input_element_bytes(problem)),
          out.strides[0] * unit(output_element_bytes(problem)), packing};
}

}  // namespace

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

// Older releases of MKL stored it so by default, and their programs name only one of the two.
bool Configuration::is_packed() const {
  if (domain != value::real || conjugate_even_storage != 0)
    return domain == value::real && conjugate_even_storage == value::complex_real;
  return packed_format != 0 ? packed_format != value::cce_format : defaults == Release::packed;
}

std::int64_t Configuration::format() const {
  if (!is_packed()) return value::cce_format;
  return packed_format != 0 && packed_format != value::cce_format ? packed_format
                                                                  : value::ccs_format;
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
  if (configuration.placement == value::inplace && !tasks[0].packing &&
      !rows_start_together(tasks[0]) && !rows_start_together(tasks[1])) {
    inconsistent(
        "in place, the real array's offset, outer strides and distance must be twice the "
        "spectrum's");
  }
  return tasks;
}

std::string doubt_about(const Configuration& configuration, bool backward) {
  if (configuration.defaults != Release::unknown) return "";
  const Task ours = task_of(configuration, backward);
  const auto differs_in = [&](Release release, std::int64_t storage) {
    Configuration other = configuration;
    other.defaults = release;
    other.conjugate_even_storage = storage;
    try {
      const Task theirs = tasks_of(other).at(backward ? 1 : 0);
      return !(canonical(theirs.problem) == canonical(ours.problem)) ||
             theirs.packing.has_value() != ours.packing.has_value() ||
             std::pair(theirs.in_offset, theirs.out_offset) !=
                 std::pair(ours.in_offset, ours.out_offset);
    } catch (const Refusal&) {
      return false;  // No program can have relied on that release.
    }
  };
  const std::int64_t storage = configuration.conjugate_even_storage;
  std::vector<std::string> settings;
  if (storage == 0 && differs_in(Release::packed, 0))
    settings.emplace_back("DFTI_CONJUGATE_EVEN_STORAGE");
  if (differs_in(Release::unpadded, storage))
    settings.emplace_back(backward ? "DFTI_INPUT_STRIDES" : "DFTI_OUTPUT_STRIDES");
  if (settings.empty()) return "";
  return "the program leaves " + join(settings, " and ") +
         " unset, where releases of MKL differ. It gets MKL 2026.2's meaning: a dense array of n/2 "
         "+ "
         "1 complex numbers in each row";
}

List default_strides(const Configuration& c, bool of_spectrum) {
  const bool by_domain =
      !c.is_packed() && c.defaults != Release::packed && c.defaults != Release::unpadded;
  List strides{};
  std::int64_t inside = 1;
  for (std::size_t steps = 0; steps < c.rank; ++steps) {
    const std::size_t d = from_fastest(c, steps);
    strides[d + 1] = inside;
    std::int64_t n = c.lengths[d];
    if (by_domain && steps == 0 && c.domain == value::real &&
        (of_spectrum || c.placement == value::inplace)) {
      n = (n / 2 + 1) * (of_spectrum ? 1 : 2);
    }
    inside *= n;
  }
  return strides;
}

}  // namespace fftlift::dfti

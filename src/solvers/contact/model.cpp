#include "solvers/contact/model.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "base/error.hpp"
#include "base/text.hpp"
#include "solvers/checks.hpp"

namespace fftlift::contact {
namespace {

Material material_of(const fftlift_contact_options& options, std::size_t body) {
  const std::size_t given = options.shear_modulus[1] == 0 ? 0 : body;
  const double ratio = options.poisson_ratio[given];
  if (!std::isfinite(ratio) || ratio <= -1 || ratio > 0.5)
    reject_argument("Poisson's ratio must be above -1 and at most 0.5, not " + number_text(ratio));
  return {positive(options.shear_modulus[given], "the shear modulus"), ratio};
}

// The two bodies' compliances 1 / (2 G) add, and weigh their ratios.
Elasticity combined(const std::array<Material, 2>& bodies) {
  const std::array compliance{0.5 / bodies[0].shear_modulus, 0.5 / bodies[1].shear_modulus};
  const std::array ratio{bodies[0].poisson_ratio, bodies[1].poisson_ratio};
  const double g = positive(1 / (compliance[0] + compliance[1]), "the combined modulus");
  const bool alike = compliance[0] == compliance[1] && ratio[0] == ratio[1];
  return {g, g * (ratio[0] * compliance[0] + ratio[1] * compliance[1]),
          alike ? 0 : g * ((0.5 - ratio[0]) * compliance[0] - (0.5 - ratio[1]) * compliance[1])};
}

// A wave of pressure with wave number k displaces the surfaces by 2 / (modulus k).
std::vector<double> periodic_half_space(const Model& model, Engine& engine) {
  const std::int64_t width = model.mx / 2 + 1;
  const auto reals = static_cast<std::size_t>(2 * width * model.my);
  require_host_memory(reals * sizeof(double), "the periodic kernel");
  std::vector<double> values(reals);
  const auto wave_number = [](std::int64_t i, std::int64_t n, double spacing) {
    return 2 * pi * static_cast<double>(std::min(i, n - i)) / (static_cast<double>(n) * spacing);
  };
  for (std::int64_t j = 0; j < model.my; ++j) {
    for (std::int64_t i = 0; i < width; ++i) {
      const double k =
          std::hypot(wave_number(i, model.mx, model.dx), wave_number(j, model.my, model.dy));
      const double compliance = k > 0 ? 2 / (model.modulus * k) : 0;
      values[static_cast<std::size_t>(2 * (j * width + i))] =
          compliance / static_cast<double>(model.elements());
    }
  }
  engine.transform_without_library(
      {Precision::f64, Kind::c2r, backward_sign, {{model.my, width, 2 * width}, {model.mx, 1, 1}}},
      values.data());
  for (std::int64_t j = 1; j < model.my; ++j)
    std::copy(values.begin() + 2 * width * j, values.begin() + 2 * width * j + model.mx,
              values.begin() + model.mx * j);
  values.resize(static_cast<std::size_t>(model.elements()));
  return values;
}

std::vector<double> callers_kernel(const Model& model, const double* values) {
  const std::int64_t width = model.periodic ? model.mx : 2 * model.mx - 1;
  const std::int64_t height = model.periodic ? model.my : 2 * model.my - 1;
  const std::int64_t count = width * height;
  require_host_memory(static_cast<std::size_t>(count) * sizeof(double), "a copy of the kernel");
  require_finite(values, count, width, "the kernel");
  const double centre = positive(values[model.periodic ? 0 : count / 2], "the kernel at offset 0");
  for (std::int64_t i = 0; i < count; ++i) {
    const std::int64_t opposite =
        model.periodic ? (height - i / width) % height * width + (width - i % width) % width
                       : count - 1 - i;
    if (std::abs(values[i] - values[opposite]) <= 1e-8 * centre) continue;
    throw Error::with_indices([&](int first) {
      return "the kernel is not symmetric about offset 0: it differs between " +
             place_in_rows(i, width, first) + " and " + place_in_rows(opposite, width, first) +
             counting_note(first);
    });
  }
  return {values, values + count};
}

}  // namespace

Model::Model(const fftlift_contact_options& options, Engine& engine)
    : mx(options.mx),
      my(options.my),
      dx(positive(options.dx, "dx")),
      dy(options.dy == 0 ? dx : positive(options.dy, "dy")),
      periodic(options.periodic != 0) {
  check_extents({mx, my, 1}, "the grid");
  positive(element_area(), "an element's area");
  const double unit_influence = half_space_influence(0, 0, dx, dy) / pi;
  if (options.kernel != nullptr) {
    if (options.shear_modulus[0] != 0) reject_argument("give either materials or a kernel");
    kernel = callers_kernel(*this, options.kernel);
    self_influence = kernel[periodic ? 0 : kernel.size() / 2];
    modulus = unit_influence / self_influence;
  } else {
    bodies = {material_of(options, 0), material_of(options, 1)};
    elastic = combined(bodies);
    modulus = elastic.modulus();
    self_influence = positive(unit_influence / modulus, "an element's compliance");
    if (periodic) kernel = periodic_half_space(*this, engine);
  }
  floats = periodic && std::accumulate(kernel.begin(), kernel.end(), 0.0) < 1e-6 * self_influence;
}

}  // namespace fftlift::contact

#include "solvers/contact/stress/query.hpp"

#include <array>

#include "base/address_range.hpp"
#include "solvers/checks.hpp"

namespace fftlift::contact {
namespace {

constexpr std::int64_t most_places = (std::int64_t{1} << 31) - 1;

// Beyond this many elements from the grid, the sums over corners would have no digits left.
constexpr double farthest_point = 1e6;

void check_places(const Query& query) {
  const bool has_points = query.points != nullptr;
  if (has_points == (query.depths != nullptr)) reject_argument("give either depths or points");
  const char* const name = has_points ? "a point" : "a depth";
  if (query.count < 1 || query.count > most_places)
    reject_argument("the count of depths or points must be from 1 to 2^31 - 1");
  const std::int64_t numbers = has_points ? 3 : 1;
  const double* const values = has_points ? query.points : query.depths;
  require_finite(values, numbers * query.count, numbers, name);
  const Model& model = query.model;
  const double reach =
      farthest_point * std::max(model.dx, model.dy) +
      std::max(static_cast<double>(model.mx) * model.dx, static_cast<double>(model.my) * model.dy);
  for (std::int64_t i = 0; i < numbers * query.count; ++i) {
    const double middle = i % numbers < numbers - 1 ? query.centre[i % numbers] : 0;
    if (std::abs(values[i] - middle) > reach)
      reject_element(std::string(name) + " is over a million elements from the grid", i, numbers);
  }
}

void check_arrays(const Query& query) {
  struct Array {
    const char* name;
    const double* first;
    std::size_t values;
  };
  const auto elements = static_cast<std::size_t>(query.model.elements());
  const auto count = static_cast<std::size_t>(query.count);
  constexpr std::size_t inputs = 4;
  const std::array<Array, 7> arrays{{{"the pressure", query.pressure, elements},
                                     {"the traction", query.traction, 2 * elements},
                                     {"the depths", query.depths, count},
                                     {"the points", query.points, 3 * count},
                                     {"the stress", query.stress, stress_count * query.places()},
                                     {"von Mises's stress", query.von_mises, query.places()},
                                     {"the displacement", query.displacement, 3 * query.places()}}};
  const auto range_of = [](const Array& array) {
    return AddressRange::of(array.first, array.values * sizeof(double));
  };
  for (std::size_t a = inputs; a < arrays.size(); ++a) {
    if (arrays.at(a).first == nullptr) continue;
    require_on_host(arrays.at(a).first, arrays.at(a).name);
    for (std::size_t b = 0; b < a; ++b) {
      if (arrays.at(b).first == nullptr || !range_of(arrays.at(a)).overlaps(range_of(arrays.at(b))))
        continue;
      reject_argument(std::string(arrays.at(b).name) + " and " + arrays.at(a).name +
                      " must be separate arrays");
    }
  }
}

}  // namespace

Query::Query(const Model& of, const fftlift_contact_subsurface& request)
    : fftlift_contact_subsurface(request), model(of) {
  if (model.bodies[0].shear_modulus == 0)
    reject_argument("subsurface stress needs a solver with materials, and not a kernel");
  finite(centre[0], "the centre");
  finite(centre[1], "the centre");
  require_finite(pressure, model.elements(), model.mx, "the pressure");
  for (std::int64_t grid = 0; grid < load_grids() - 1; ++grid)
    require_finite(traction + grid * model.elements(), model.elements(), model.mx, "the traction");
  check_places(*this);
  check_arrays(*this);
}

Depth Query::depth_at(double z) const {
  const Material& body = model.bodies.at(z < 0 ? 1 : 0);
  // Any smaller depth could make the formulas overflow.
  const bool is_at_surface = std::abs(z) < 1e-30 * model.dx;
  return {is_at_surface ? 0 : std::abs(z), body.shear_modulus, body.poisson_ratio, z < 0};
}

// A point that is meant to be on an edge or a centre should not depend on rounding.
Observer Query::observer(std::int64_t point) const {
  const double* const at = points + 3 * point;
  const auto in_elements = [](double from_middle, double spacing, std::int64_t elements) {
    const double halves = 2 * from_middle / spacing + static_cast<double>(elements);
    return (std::abs(halves - std::rint(halves)) < 1e-9 ? std::rint(halves) : halves) / 2;
  };
  return {{in_elements(at[0] - centre[0], model.dx, model.mx),
           in_elements(at[1] - centre[1], model.dy, model.my)},
          depth_at(at[2])};
}

}  // namespace fftlift::contact

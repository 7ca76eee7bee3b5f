#include "solvers/contact/adapter/stress_solution.hpp"

#include <algorithm>
#include <cmath>

namespace fftlift::contact::adapter {
namespace {

// The columns of CONTACT's table. It has all nine components of the tensor.
enum Column : unsigned char {
  place = 0,
  moved = 3,
  mean = 6,
  mises,
  tresca,
  principal,
  tensor = 12,
  columns = 21
};

using Tensor = std::array<double, stress_count>;

std::size_t rows_of(const Block& block) {
  return static_cast<std::size_t>(std::int64_t{block.nx} * block.ny * block.nz);
}

// The greatest first. They are mean + 2/3 von_mises cos(angle + 2 pi k / 3), where
// cos(3 angle) = 27 det(deviator) / (2 von_mises^3).
std::array<double, 3> principal_stresses(const Tensor& s, double mean_stress, double von_mises) {
  if (von_mises == 0) return {mean_stress, mean_stress, mean_stress};
  const double scale = 3 / von_mises;
  const double xx = scale * (s[0] - mean_stress);
  const double yy = scale * (s[1] - mean_stress);
  const double zz = scale * (s[2] - mean_stress);
  const double xy = scale * s[3];
  const double xz = scale * s[4];
  const double yz = scale * s[5];
  const double determinant =
      xx * yy * zz + 2 * xy * xz * yz - xx * yz * yz - yy * xz * xz - zz * xy * xy;
  const double cosine = std::cos(std::acos(std::clamp(determinant / 2, -1.0, 1.0)) / 3);
  const double along = von_mises / 3 * cosine;
  const double across = von_mises * std::sqrt((1 - cosine * cosine) / 3);
  return {mean_stress + 2 * along, mean_stress - along + across, mean_stress - along - across};
}

// Fills in a block's table, from values that lie `stride` apart.
class Table {
 public:
  Table(const StressCase& c, const Block& block, std::vector<double>& values)
      : case_(c), rows_(rows_of(block)), values_(values) {
    values_.resize(rows_ * columns);
    std::size_t row = 0;
    for (const double* z = block.z; z < block.z + block.nz; ++z) {
      for (const double* y = block.y; y < block.y + block.ny; ++y) {
        for (const double* x = block.x; x < block.x + block.nx; ++x)
          put(row++, place, std::array{*x, *y, *z});
      }
    }
  }

  std::size_t rows() const { return rows_; }
  double coordinate(std::size_t row, std::size_t axis) const { return values_[axis * rows_ + row]; }

  // CONTACT shows rounding errors as 0.
  void fill(std::size_t row, const double* stress, const double* displacement, std::size_t stride) {
    const double least = 1e-15 * case_.gg.at(coordinate(row, 2) < 0 ? 1 : 0);
    const auto shown = [&](double value) { return std::abs(value) < least ? 0 : value; };
    Tensor s{};
    for (std::size_t k = 0; k < s.size(); ++k) s.at(k) = shown(stress[k * stride]);
    const double mean_stress = (s[0] + s[1] + s[2]) / 3;
    const double von_mises = von_mises_of(s.data(), 1);
    const auto ordered = principal_stresses(s, mean_stress, von_mises);
    put(row, moved,
        std::array{shown(displacement[0]), shown(displacement[stride]),
                   shown(displacement[2 * stride])});
    put(row, mean, std::array{mean_stress, von_mises, ordered[0] - ordered[2]});
    put(row, principal, ordered);
    put(row, tensor, std::array{s[0], s[3], s[4], s[3], s[1], s[5], s[4], s[5], s[2]});
  }

 private:
  template <class Values>
  void put(std::size_t row, std::size_t column, const Values& values) {
    for (const double value : values) values_[column++ * rows_ + row] = value;
  }

  const StressCase& case_;
  std::size_t rows_;
  std::vector<double>& values_;
};

void find_at_points(Subsurface& subsurface, fftlift_contact_subsurface request, Table& table) {
  std::vector<double> points(3 * table.rows());
  for (std::size_t i = 0; i < points.size(); ++i) points[i] = table.coordinate(i / 3, i % 3);
  std::vector<double> found(response_count * table.rows());
  request.count = static_cast<std::int64_t>(table.rows());
  request.points = points.data();
  request.stress = found.data();
  request.displacement = &found[stress_count * table.rows()];
  subsurface.find(request);
  for (std::size_t row = 0; row < table.rows(); ++row)
    table.fill(row, request.stress + stress_count * row, request.displacement + 3 * row, 1);
}

// A whole plane costs about as much as a few points.
void find_in_planes(Subsurface& subsurface, fftlift_contact_subsurface request, const StressCase& c,
                    const Block& block, Table& table) {
  const auto elements = static_cast<std::size_t>(std::int64_t{c.mx} * c.my);
  const auto index_of = [](double from_middle, double spacing, int count) {
    return std::clamp<std::int64_t>(std::llround(from_middle / spacing + (count - 1) / 2.0), 0,
                                    count - 1);
  };
  std::vector<double> found(response_count * elements);
  request.count = 1;
  request.stress = found.data();
  request.displacement = &found[stress_count * elements];
  std::size_t row = 0;
  for (request.depths = block.z; request.depths < block.z + block.nz; ++request.depths) {
    subsurface.find(request);
    for (const double* y = block.y; y < block.y + block.ny; ++y) {
      const std::int64_t first = c.mx * index_of(*y - request.centre[1], c.dy, c.my);
      for (const double* x = block.x; x < block.x + block.nx; ++x) {
        const std::int64_t i = first + index_of(*x - request.centre[0], c.dx, c.mx);
        table.fill(row++, request.stress + i, request.displacement + i, elements);
      }
    }
  }
}

// The mirror image has the rows in reverse, and py negated.
std::vector<double> mirror_image(const StressCase& c) {
  std::vector<double> image;
  for (std::int64_t grid = 0; grid < 3; ++grid) {
    for (std::int64_t y = c.my - 1; y >= 0; --y) {
      const double* const row = c.ps + (grid * c.my + y) * c.mx;
      std::transform(row, row + c.mx, std::back_inserter(image),
                     [&](double t) { return grid == 1 ? -t : t; });
    }
  }
  return image;
}

}  // namespace

Subsurface& StressFinder::for_the_grid_of(const StressCase& c) {
  const auto has_body = [&](std::size_t k) {
    return model_->bodies.at(k).shear_modulus == c.gg.at(k) &&
           model_->bodies.at(k).poisson_ratio == c.poiss.at(k);
  };
  if (subsurface_ && model_ && model_->mx == c.mx && model_->my == c.my && model_->dx == c.dx &&
      model_->dy == c.dy && has_body(0) && has_body(1))
    return *subsurface_;
  subsurface_.reset();
  const fftlift_contact_options options{
      sizeof options,           c.mx,    c.my, c.dx, c.dy, {c.gg[0], c.gg[1]},
      {c.poiss[0], c.poiss[1]}, nullptr, 0,    0};
  return subsurface_.emplace(context_, model_.emplace(options, context_.engine), std::nullopt);
}

void StressFinder::forget_if_large() {
  constexpr std::int64_t most_elements_kept = 1 << 14;
  if (model_ && model_->elements() > most_elements_kept) subsurface_.reset();
}

StressSolution::StressSolution(const StressCase& c, StressFinder& finder) {
  const std::vector<double> mirrored = c.mirror_y != 0 ? mirror_image(c) : std::vector<double>();
  const double* const loads = c.mirror_y != 0 ? mirrored.data() : c.ps;
  fftlift_contact_subsurface request{};
  request.size = sizeof request;
  request.traction = loads;
  request.pressure = loads + 2 * std::int64_t{c.mx} * c.my;
  request.centre[0] = c.first_centre[0] + (c.mx - 1) * c.dx / 2;
  request.centre[1] = (c.mirror_y != 0 ? -1 : 1) * (c.first_centre[1] + (c.my - 1) * c.dy / 2);
  Subsurface& subsurface = finder.for_the_grid_of(c);
  for (const Block* block = c.blocks; block < c.blocks + c.nblock; ++block) {
    Table table(c, *block, tables_.emplace_back());
    if (table.rows() == 0) continue;
    block->isubs == 9 ? find_at_points(subsurface, request, table)
                      : find_in_planes(subsurface, request, c, *block, table);
  }
  finder.forget_if_large();
}

double StressSolution::difference(const StressCase& c) const {
  const double* const pressure = c.ps + 2 * std::int64_t{c.mx} * c.my;
  const double peak = *std::max_element(pressure, pressure + std::int64_t{c.mx} * c.my);
  double worst = 0;
  for (std::size_t b = 0; b < tables_.size(); ++b) {
    for (std::size_t i = mean * rows_of(c.blocks[b]); i < tables_[b].size(); ++i) {
      const double error = std::abs(tables_[b][i] - c.blocks[b].table[i]);
      if (error != 0) worst = std::isnan(error) ? HUGE_VAL : std::max(worst, error / peak);
    }
  }
  return worst;
}

void StressSolution::write(const StressCase& c) const {
  for (std::size_t b = 0; b < tables_.size(); ++b)
    std::copy(tables_[b].begin(), tables_[b].end(), c.blocks[b].table);
}

}  // namespace fftlift::contact::adapter

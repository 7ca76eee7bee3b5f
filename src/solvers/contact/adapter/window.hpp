#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

namespace fftlift::contact::adapter {

// A rectangle of a grid. It begins empty.
class Window {
 public:
  Window(std::size_t mx, std::size_t my) : mx_(mx), my_(my), left_(mx), bottom_(my) {}

  // Grows to hold the elements that are not 0.
  void include(const double* grid) {
    for (std::size_t y = 0; y < my_; ++y) {
      for (std::size_t x = 0; x < mx_; ++x) {
        if (grid[y * mx_ + x] != 0) include(x, y);
      }
    }
  }
  void include_all() {
    include(0, 0);
    include(mx_ - 1, my_ - 1);
  }

  std::size_t width() const { return right_ - std::min(left_, right_); }
  std::size_t height() const { return top_ - std::min(bottom_, top_); }
  std::size_t elements() const { return width() * height(); }

  // Calls visit(index in the window, index in the grid) for so many grids that follow each other.
  template <class Visit>
  void for_each(std::size_t grids, Visit visit) const {
    std::size_t inner = 0;
    for (std::size_t grid = 0; grid < grids; ++grid) {
      for (std::size_t y = bottom_; y < top_; ++y) {
        for (std::size_t x = left_; x < right_; ++x) visit(inner++, (grid * my_ + y) * mx_ + x);
      }
    }
  }

  std::vector<double> cut(const double* from, std::size_t grids, double factor = 1) const {
    std::vector<double> part(grids * elements());
    for_each(grids, [&](std::size_t inner, std::size_t i) { part[inner] = factor * from[i]; });
    return part;
  }
  // Elements outside the window become 0.
  template <class Value>
  void paste(const std::vector<Value>& part, Value* to, std::size_t grids) const {
    std::fill_n(to, grids * mx_ * my_, Value{});
    for_each(grids, [&](std::size_t inner, std::size_t i) { to[i] = part[inner]; });
  }

 private:
  void include(std::size_t x, std::size_t y) {
    left_ = std::min(left_, x);
    right_ = std::max(right_, x + 1);
    bottom_ = std::min(bottom_, y);
    top_ = std::max(top_, y + 1);
  }

  std::size_t mx_, my_;
  std::size_t left_, right_ = 0, bottom_, top_ = 0;
};

}  // namespace fftlift::contact::adapter

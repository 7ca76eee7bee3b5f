#pragma once

#include <cmath>

#include "base/host_device.hpp"

namespace fftlift::contact {

// Integrals over a rectangle whose centre is at (x, y) from the observer.
class Rectangle {
 public:
  FFTLIFT_INLINE Rectangle(double x, double y, double dx, double dy)
      : sign_x_(x < 0 ? -1 : 1),
        sign_y_(y < 0 ? -1 : 1),
        x0_(std::fabs(x) - dx / 2),
        x1_(std::fabs(x) + dx / 2),
        y0_(std::fabs(y) - dy / 2),
        y1_(std::fabs(y) + dy / 2),
        r00_(std::sqrt(x0_ * x0_ + y0_ * y0_)),
        r01_(std::sqrt(x0_ * x0_ + y1_ * y1_)),
        r10_(std::sqrt(x1_ * x1_ + y0_ * y0_)),
        r11_(std::sqrt(x1_ * x1_ + y1_ * y1_)) {}

  // These are the integrals of x^2 / r^3, y^2 / r^3 and x y / r^3.
  FFTLIFT_INLINE double xx() const {
    return side(y1_, x0_, r01_, x1_, r11_) - side(y0_, x0_, r00_, x1_, r10_);
  }
  FFTLIFT_INLINE double yy() const {
    return side(x1_, y0_, r10_, y1_, r11_) - side(x0_, y0_, r00_, y1_, r01_);
  }
  FFTLIFT_INLINE double xy() const { return sign_x_ * sign_y_ * ((r10_ - r11_) + (r01_ - r00_)); }
  // These are the integrals of x / r^2 and y / r^2.
  FFTLIFT_INLINE double x() const {
    return sign_x_ * (y1_ * std::log(r11_ / r01_) - times_log(y0_, r10_, r00_) +
                      arc(x1_, y0_, y1_) - arc(x0_, y0_, y1_));
  }
  FFTLIFT_INLINE double y() const {
    return sign_y_ * (x1_ * std::log(r11_ / r10_) - times_log(x0_, r01_, r00_) +
                      arc(y1_, x0_, x1_) - arc(y0_, x0_, x1_));
  }

 private:
  FFTLIFT_INLINE static double times_log(double c, double a, double b) {
    return c == 0 ? 0 : c * std::log(a / b);
  }
  // c (asinh(b / |c|) - asinh(a / |c|)), with a + r = c^2 / (r - a) where that would cancel.
  FFTLIFT_INLINE static double side(double c, double a, double ra, double b, double rb) {
    return c == 0 ? 0 : c * std::log(a < 0 ? (b + rb) / c * (ra - a) / c : (b + rb) / (a + ra));
  }
  // c (atan(b / c) - atan(a / c)).
  FFTLIFT_INLINE static double arc(double c, double a, double b) {
    return std::fabs(c) * std::atan2(std::fabs(c) * (b - a), c * c + a * b);
  }

  double sign_x_, sign_y_;
  double x0_, x1_, y0_, y1_;
  double r00_, r01_, r10_, r11_;
};

}  // namespace fftlift::contact

// Whether fftlift would solve the same equations as CONTACT. Each gives the reason to leave the
// work to CONTACT, or an empty text.
#pragma once

#include <string>

#include "solvers/contact/adapter/plain.hpp"

namespace fftlift::contact::adapter {

std::string why_not(const Case& c);
std::string why_not(const StressCase& c);

}  // namespace fftlift::contact::adapter

// Formatting that ignores the program's locale, which may have a decimal comma.
#pragma once

#include <string>
#include <vector>

namespace fftlift {

std::string with_decimals(double value, int decimals);

// Formats a number for a message or an argument.
std::string number_text(double value, int most_digits = 6);

std::vector<std::string> split(const std::string& text, char separator);
std::string join(const std::vector<std::string>& parts, const std::string& separator);

// One line for each row. `alignments` has an 'l' or an 'r' for each column.
std::string align_columns(const std::vector<std::vector<std::string>>& rows,
                          const std::string& alignments);

}  // namespace fftlift

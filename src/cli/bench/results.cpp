#include "cli/bench/results.hpp"

#include <array>

#include "base/text.hpp"

namespace fftlift::bench {
namespace {

struct Column {
  const char* key;
  Measurement Row::*member;
};
constexpr std::array<Column, 5> columns{{{"fftw", &Row::fftw},
                                         {"fftw_all_cores", &Row::fftw_all_cores},
                                         {"cufftw", &Row::cufftw},
                                         {"floor", &Row::floor},
                                         {"fftlift", &Row::fftlift}}};

std::string microseconds(const Measurement& measured) {
  if (!measured.ran()) return "-";
  const double value = measured.seconds * 1e6;
  const int decimals = value < 1 ? 3 : static_cast<int>(value < 10) + static_cast<int>(value < 100);
  return with_decimals(value, decimals) + (measured.wrong ? "!" : "");
}

std::string ratio(const Measurement& above, const Measurement& below) {
  return above.ran() && below.ran() ? with_decimals(above.seconds / below.seconds, 2) : "-";
}

}  // namespace

std::string as_table(const Results& results) {
  const std::string all = "FFTW/" + std::to_string(results.cores);
  std::vector<std::vector<std::string>> table{{"case", "MB", "FFTW/1", all, "cuFFTW", "floor",
                                               "fftlift", "GPU", "vs /1", "vs " + all.substr(4),
                                               "vs cuFFTW", "of floor"}};
  bool any_wrong = false;
  for (const Row& row : results.rows) {
    const auto megabytes = static_cast<double>(row.benchmark.shape.input_bytes()) / 1e6;
    auto& cells = table.emplace_back();
    cells = {row.benchmark.name, with_decimals(megabytes, 2)};
    for (const Column& column : columns) {
      cells.push_back(microseconds(row.*column.member));
      any_wrong |= (row.*column.member).wrong;
    }
    cells.insert(cells.end(), {with_decimals(100 * row.gpu_share, 0) + "%",
                               ratio(row.fftw, row.fftlift), ratio(row.fftw_all_cores, row.fftlift),
                               ratio(row.cufftw, row.fftlift), ratio(row.fftlift, row.floor)});
  }
  std::string text = (results.has_gpu ? results.gpu : "No GPU: " + results.gpu) + "\n" +
                     results.cpu + ", " + std::to_string(results.cores) +
                     " cores; FFTLIFT_ROUTE=" + results.route +
                     "\nMedian microseconds a call. 'vs' is how many times faster fftlift is.\n\n" +
                     align_columns(table, "lrrrrrrrrrrr");
  if (!std::isnan(results.takeover_seconds)) {
    text += "\nStart-up, not in the table: the GPU took over after " +
            with_decimals(results.takeover_seconds, 2) + " s.\n";
  }
  return text +
         (any_wrong ? "A time with '!' is of a WRONG result.\n" : "Every result was checked.\n");
}

std::string as_json(const Results& results) {
  std::vector<std::string> rows;
  for (const Row& row : results.rows) {
    JsonObject object;
    object.add("case", row.benchmark.name)
        .add("input_bytes", row.benchmark.shape.input_bytes())
        .add("gpu_share", row.gpu_share);
    for (const Column& column : columns) {
      const Measurement& measured = row.*column.member;
      JsonObject cell;
      cell.add("seconds", measured.seconds)
          .add("error", measured.error)
          .add("wrong", measured.wrong);
      object.raw(column.key, measured.ran() ? cell.text() : "null");
    }
    rows.push_back(object.text());
  }
  return JsonObject()
             .raw("gpu", results.has_gpu ? json_string(results.gpu) : "null")
             .add("cpu", results.cpu)
             .add("cores", results.cores)
             .add("route_mode", results.route)
             .add("plan_seconds", results.plan_seconds)
             .add("takeover_seconds", results.takeover_seconds)
             .raw("cases", json_lines(rows))
             .text() +
         "\n";
}

std::string as_csv(const Results& results) {
  std::string text = "case,input_bytes,gpu_share";
  for (const Column& column : columns) {
    text += std::string(",") + column.key + "_seconds," + column.key + "_error";
  }
  for (const Row& row : results.rows) {
    text += "\n" + row.benchmark.name + "," + std::to_string(row.benchmark.shape.input_bytes()) +
            "," + json_number(row.gpu_share);
    for (const Column& column : columns) {
      const Measurement& measured = row.*column.member;
      text += measured.ran()
                  ? "," + json_number(measured.seconds) + "," + json_number(measured.error)
                  : ",,";
    }
  }
  return text + "\n";
}

}  // namespace fftlift::bench

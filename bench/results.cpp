#include "bench/results.hpp"

#include <algorithm>
#include <functional>
#include <set>

#include "base/json.hpp"
#include "base/text.hpp"

namespace fftlift::bench {
namespace {

template <class Value>
Value value_or(const std::map<std::string, Value>& values, const std::string& key, Value absent) {
  const auto found = values.find(key);
  return found != values.end() ? found->second : absent;
}

Measurement time_of(const Row& row, const std::string& key) { return value_or(row.times, key, {}); }
double figure_of(const Row& row, const std::string& key) {
  return value_or<double>(row.figures, key, NAN);
}

std::string shown(double value, int decimals) {
  return std::isnan(value) ? "-" : with_decimals(value, decimals);
}

struct Column {
  std::string title;
  std::function<std::string(const Row&)> cell;
  // Only a column that has a geometric mean sets this.
  std::function<double(const Row&)> gain = nullptr;
};

Column microseconds(const std::string& title, const char* key) {
  return {title, [=](const Row& row) {
            const double value = time_of(row, key).seconds * 1e6;
            const int decimals =
                value < 1 ? 3 : static_cast<int>(value < 10) + static_cast<int>(value < 100);
            return shown(value, decimals) + (time_of(row, key).wrong ? "!" : "");
          }};
}

Column ratio(const std::string& title, const char* above, const char* below) {
  return {title, [=](const Row& row) {
            return shown(time_of(row, above).seconds / time_of(row, below).seconds, 2);
          }};
}

Column figure(const std::string& title, const char* key, double scale = 1, int decimals = 0) {
  return {title, [=](const Row& row) { return shown(figure_of(row, key) * scale, decimals); }};
}

Column gain(const std::string& title, const std::function<double(const Row&)>& of) {
  return {title, [=](const Row& row) { return shown(of(row), 2); }, of};
}

// A contender whose result was wrong gets no figure.
Column gain_over(const std::string& name, const std::string& key) {
  return gain("vs " + name, [=](const Row& row) {
    return time_of(row, key).wrong ? NAN
                                   : time_of(row, key).seconds / time_of(row, "fftlift").seconds;
  });
}

std::string geometric_mean(const std::vector<Row>& rows, const Column& column) {
  double logarithms = 0;
  double count = 0;
  for (const Row& row : rows) {
    if (row.benchmark.family != Family::core || std::isnan(column.gain(row))) continue;
    logarithms += std::log(column.gain(row));
    ++count;
  }
  return shown(count > 0 ? std::exp(logarithms / count) : NAN, 2);
}

std::vector<Column> columns_of(Family family, const Results& results) {
  const Column gpu_share = figure("GPU %", "gpu_share", 100);
  if (family == Family::core) {
    std::vector<Column> columns{
        microseconds("FFTW estimated", "fftw_estimated"),
        microseconds("fftlift", "fftlift"),
        gpu_share,
        gain("all in",
             [](const Row& row) { return figure_of(row, "gain_with_planning_and_trials"); }),
        gain_over("estimated", "fftw_estimated"),
        gain_over("measured", "fftw")};
    for (const std::string& name : results.rivals)
      columns.push_back(gain_over(name, rival_key(name)));
    return columns;
  }
  const Column set_up = figure("set-up ms", "set_up_seconds", 1e3, 1);
  if (family == Family::convolution) {
    return {microseconds("FFTW/1", "fftw"),
            microseconds("fftlift", "fftlift"),
            gpu_share,
            ratio("vs /1", "fftw", "fftlift"),
            microseconds("device: cuFFT", "cufft_on_device"),
            microseconds("fftlift", "fftlift_on_device"),
            ratio("vs cuFFT", "cufft_on_device", "fftlift_on_device"),
            set_up};
  }
  if (family == Family::device) {
    return {microseconds("cuFFTW", "cufftw"), microseconds("fftlift", "fftlift"),
            ratio("vs cuFFTW", "cufftw", "fftlift")};
  }
  if (family == Family::dfti) {
    return {microseconds("FFTW/1", "fftw"),
            microseconds("MKL/1", "mkl"),
            microseconds("fftlift", "fftlift"),
            gpu_share,
            ratio("vs FFTW", "fftw", "fftlift"),
            ratio("vs MKL", "mkl", "fftlift"),
            figure("descriptor: MKL", "mkl_descriptor_seconds", 1e6, 2),
            figure("fftlift", "descriptor_seconds", 1e6, 2)};
  }
  if (family == Family::mpi) {
    return {microseconds("FFTW-MPI", "fftw_mpi"),
            microseconds("fftlift", "fftlift"),
            figure("in exchanges", "exchange_seconds", 1e6),
            gpu_share,
            ratio("vs", "fftw_mpi", "fftlift"),
            figure("MB a rank: host", "host_bytes_per_rank", 1e-6),
            figure("GPU", "device_bytes_per_rank", 1e-6)};
  }
  if (family == Family::five_point) {
    const Column row_sums{"M 1 - S 1", [](const Row& row) {
                            return row.figures.count("row_sum_error") != 0
                                       ? number_text(row.figures.at("row_sum_error"))
                                       : "-";
                          }};
    return {microseconds("CPU", "cpu"),
            microseconds("fftlift", "fftlift"),
            gpu_share,
            ratio("vs", "cpu", "fftlift"),
            figure("iterations", "iterations"),
            row_sums,
            set_up};
  }
  if (family == Family::jacobi || family == Family::acoustics) {
    return {microseconds("a step", "fftlift"), gpu_share, figure("GB/s", "bytes_per_second", 1e-9),
            figure("% of a copy's", "share_of_copy", 100), set_up};
  }
  if (family == Family::friction) {
    return {microseconds("fftlift", "fftlift"),
            gpu_share,
            figure("patches/s", "patches_per_second"),
            figure("iterations", "iterations"),
            figure("% slipping", "share_slipping", 100),
            set_up,
            figure("GPU bytes/element", "device_bytes_per_element")};
  }
  if (family == Family::contact) {
    return {microseconds("contact_fftw", "contact_fftw"),
            microseconds("fftlift", "fftlift"),
            gpu_share,
            ratio("vs", "contact_fftw", "fftlift"),
            figure("iterations", "iterations"),
            set_up,
            figure("contact_fftw's", "contact_fftw_set_up_seconds", 1e3, 1),
            figure("GPU bytes/element", "device_bytes_per_element")};
  }
  const std::string all = "/" + std::to_string(results.cores);
  return {figure("MB", "input_bytes", 1e-6, 2),
          microseconds("FFTW/1", "fftw"),
          microseconds("FFTW" + all, "fftw_all_cores"),
          microseconds("cuFFTW", "cufftw"),
          microseconds("floor", "floor"),
          microseconds("fftlift", "fftlift"),
          gpu_share,
          ratio("vs /1", "fftw", "fftlift"),
          ratio("vs " + all, "fftw_all_cores", "fftlift"),
          ratio("vs cuFFTW", "cufftw", "fftlift"),
          ratio("of floor", "fftlift", "floor")};
}

std::string family_table(const Results& results, Family family) {
  std::vector<Column> columns = columns_of(family, results);
  const auto is_capped = [&](const Row& row) {
    return row.benchmark.family == family && row.benchmark.capped;
  };
  if (std::any_of(results.rows.begin(), results.rows.end(), is_capped)) {
    columns.push_back(microseconds("capped", "fftlift_capped"));
    columns.push_back(ratio("of uncapped", "fftlift_capped", "fftlift"));
  }
  std::vector<std::vector<std::string>> table{{"case"}};
  for (const Column& column : columns) table[0].push_back(column.title);
  for (const Row& row : results.rows) {
    if (row.benchmark.family != family) continue;
    table.push_back({row.benchmark.name});
    for (const Column& column : columns) table.back().push_back(column.cell(row));
  }
  if (family == Family::core && table.size() > 2) {
    table.push_back({"geometric mean"});
    for (const Column& column : columns)
      table.back().push_back(column.gain ? geometric_mean(results.rows, column) : "");
  }
  return table.size() > 1 ? "\n" + align_columns(table, "l" + std::string(columns.size(), 'r'))
                          : "";
}

}  // namespace

bool Row::has_wrong_result() const {
  return std::any_of(times.begin(), times.end(), [](const auto& time) {
    return time.first.rfind("fftlift", 0) == 0 && time.second.wrong;
  });
}

std::string as_table(const Results& results) {
  std::string text = (results.has_gpu ? results.gpu : "No GPU: " + results.gpu) + "\n" +
                     results.cpu + ", " + std::to_string(results.cores) +
                     " cores; FFTLIFT_ROUTE=" + results.route +
                     "\nMedian microseconds a call. 'vs' is how many times faster fftlift is.\n";
  for (const Family family : {Family::transform, Family::core, Family::device, Family::dfti,
                              Family::mpi, Family::convolution, Family::contact, Family::friction,
                              Family::five_point, Family::jacobi, Family::acoustics}) {
    text += family_table(results, family);
  }
  if (!std::isnan(results.takeover_seconds)) {
    text += "\nStart-up, not in the tables: the GPU took over after " +
            with_decimals(results.takeover_seconds, 2) + " s.\n";
  }
  bool any_wrong = false;
  for (const Row& row : results.rows) {
    for (const auto& [key, measured] : row.times) any_wrong |= measured.wrong;
  }
  return text +
         (any_wrong ? "A time with '!' is of a WRONG result.\n" : "Every result was checked.\n");
}

std::string as_json(const Results& results) {
  Json cases = Json::array();
  for (const Row& row : results.rows) {
    Json& json = cases.emplace_back();
    json["case"] = row.benchmark.name;
    for (const auto& [key, value] : row.figures) json[key] = value;
    for (const auto& [key, time] : row.times) {
      json[key] = nullptr;
      if (time.ran())
        json[key] = {{"seconds", time.seconds}, {"error", time.error}, {"wrong", time.wrong}};
    }
  }
  return json_text({{"gpu", null_if_empty(results.has_gpu ? results.gpu : "")},
                    {"cpu", results.cpu},
                    {"cores", results.cores},
                    {"route_mode", results.route},
                    {"plan_seconds", results.plan_seconds},
                    {"takeover_seconds", results.takeover_seconds},
                    {"cases", cases}});
}

std::string as_csv(const Results& results) {
  std::set<std::string> figures;
  std::set<std::string> times;
  for (const Row& row : results.rows) {
    for (const auto& [key, value] : row.figures) figures.insert(key);
    for (const auto& [key, measured] : row.times) times.insert(key);
  }
  std::string text = "case";
  for (const std::string& key : figures) text += "," + key;
  for (const std::string& key : times) text.append("," + key + "_seconds,").append(key + "_error");
  const auto field = [](double value) {
    return std::isnan(value) ? "," : "," + number_text(value, 9);
  };
  for (const Row& row : results.rows) {
    text += "\n" + row.benchmark.name;
    for (const std::string& key : figures) text += field(figure_of(row, key));
    for (const std::string& key : times) {
      const Measurement measured = time_of(row, key);
      text += field(measured.seconds) + field(measured.ran() ? measured.error : NAN);
    }
  }
  return text + "\n";
}

}  // namespace fftlift::bench

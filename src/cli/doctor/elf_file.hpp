#pragma once

#include <string>
#include <vector>

namespace fftlift::cli {

// What a program or shared library says of itself. It is only read, never loaded.
struct ElfFile {
  // Throws Error for anything but a sound ELF file of this machine's kind.
  // Unless it is `thorough`, only what it needs and imports is read.
  explicit ElfFile(std::string file, bool thorough = true);

  bool has_text(const std::string& text) const;

  std::string path;
  std::string loader;  // Empty if it names none.
  std::vector<std::string> needed;
  bool has_auditor = false;  // An auditor is a library of its own that the loader would run first.
  // Of the symbols, only those that have "fft", "dfti" or "pmpi_init" in their names, in any case.
  std::vector<std::string> imports;
  std::vector<std::string> exports;
  std::vector<std::string> interposable;  // It calls these exports of its own through the loader.
  std::vector<std::string> defined;       // Exported or not, unless it is stripped.
  // These say whether the file holds that library's code, even if its symbols are stripped.
  bool has_fftw_inside = false;
  bool has_mkl_inside = false;
  bool has_contact_inside = false;
};

// The program and the libraries that it needs, in the order in which the loader looks for a symbol.
struct LinkMap {
  explicit LinkMap(const std::string& program);

  std::vector<ElfFile> files;
  std::vector<std::string> missing;
  bool is_complete = true;  // False if the loader could not be asked.
};

}  // namespace fftlift::cli

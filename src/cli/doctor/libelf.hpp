// What fftlift calls of elfutils' libelf. It is loaded at run time, as FFTW is, since a container
// may lack the library and must still start programs, and a cluster seldom has its headers.
#pragma once

#include <dlfcn.h>
#include <elf.h>

#include <cstddef>
#include <cstdint>

#include "base/error.hpp"
#include "base/shared_object.hpp"

namespace fftlift {

class Libelf {
  static void* load() {
    void* const library = dlopen("libelf.so.1", RTLD_NOW | RTLD_LOCAL);
    if (library == nullptr) throw Error("reading a program needs libelf: " + loader_error());
    return library;
  }

  // It takes the type of the member that it initialises.
  struct Symbol {
    template <class Function>
    operator Function*() const {  // NOLINT(google-explicit-constructor)
      return find_symbol<Function*>(load(), name);
    }
    const char* name;
  };

 public:
  struct File;
  struct Section;
  struct Data;
  static constexpr int read_mapped = 8;      // ELF_C_READ_MMAP
  static constexpr int dynamic_entries = 2;  // ELF_T_DYN

  // Each returns null for what does not exist, or lies outside the file.
  unsigned (*version)(unsigned) = Symbol{"elf_version"};
  File* (*begin)(int descriptor, int command, File* archive) = Symbol{"elf_begin"};
  int (*end)(File*) = Symbol{"elf_end"};
  char* (*rawfile)(File*, std::size_t* bytes) = Symbol{"elf_rawfile"};
  char* (*strptr)(File*, std::size_t section, std::size_t offset) = Symbol{"elf_strptr"};
  Section* (*nextscn)(File*, Section*) = Symbol{"elf_nextscn"};
  Data* (*getdata)(Section*, Data* last) = Symbol{"elf_getdata"};
  Data* (*getdata_rawchunk)(File*, std::int64_t offset, std::size_t bytes,
                            int type) = Symbol{"elf_getdata_rawchunk"};
  Elf64_Ehdr* (*getehdr)(File*, Elf64_Ehdr*) = Symbol{"gelf_getehdr"};
  Elf64_Phdr* (*getphdr)(File*, int index, Elf64_Phdr*) = Symbol{"gelf_getphdr"};
  Elf64_Shdr* (*getshdr)(Section*, Elf64_Shdr*) = Symbol{"gelf_getshdr"};
  Elf64_Dyn* (*getdyn)(Data*, int index, Elf64_Dyn*) = Symbol{"gelf_getdyn"};
  Elf64_Sym* (*getsym)(Data*, int index, Elf64_Sym*) = Symbol{"gelf_getsym"};
  Elf64_Rela* (*getrela)(Data*, int index, Elf64_Rela*) = Symbol{"gelf_getrela"};
};

// Throws Error if the library is missing.
inline const Libelf& libelf() {
  static const Libelf functions;
  return functions;
}

}  // namespace fftlift

// What fftlift calls of elfutils' libelf.so.1. Clusters have that library but seldom its headers,
// so the functions are declared here, as FFTW's are elsewhere.
#pragma once

#include <elf.h>

#include <cstddef>
#include <cstdint>

namespace fftlift::libelf {

struct File;
struct Section;
struct Data;
constexpr int read_mapped = 8;      // ELF_C_READ_MMAP
constexpr int dynamic_entries = 2;  // ELF_T_DYN

// Each returns null for what does not exist, or lies outside the file.
extern "C" {
unsigned elf_version(unsigned version);
File* elf_begin(int descriptor, int command, File* archive);
int elf_end(File* file);
char* elf_rawfile(File* file, std::size_t* bytes);
char* elf_strptr(File* file, std::size_t section, std::size_t offset);
Section* elf_nextscn(File* file, Section* section);
Data* elf_getdata(Section* section, Data* last);
Data* elf_getdata_rawchunk(File* file, std::int64_t offset, std::size_t bytes, int type);
Elf64_Ehdr* gelf_getehdr(File* file, Elf64_Ehdr* header);
Elf64_Phdr* gelf_getphdr(File* file, int index, Elf64_Phdr* segment);
Elf64_Shdr* gelf_getshdr(Section* section, Elf64_Shdr* header);
Elf64_Dyn* gelf_getdyn(Data* data, int index, Elf64_Dyn* entry);
Elf64_Sym* gelf_getsym(Data* data, int index, Elf64_Sym* symbol);
Elf64_Rela* gelf_getrela(Data* data, int index, Elf64_Rela* relocation);
}

}  // namespace fftlift::libelf

// Declares `name` as the bytes of the file at `path`.
#pragma once

#define ANYSHMEM_EMBED(name, path)                                                          \
  asm(".pushsection .rodata\n.balign 4096\n" #name ":\n.incbin \"" path "\"\n.popsection"); \
  extern "C" __attribute__((visibility("hidden"))) const char name[]

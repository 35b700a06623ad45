#!/usr/bin/env bash
# Compiles the C and C++ blocks of README.md and docs/*.md. Usage: check.sh ROOT COMPILER FLAG...
#
# A C block, or a C++ block that has a main, is a whole file. Any other C++ block holds definitions, and
# may use the rocshmem namespace with no include. Those share one file, with a namespace for each page.
set -euo pipefail
root=$1 compile=("${@:2}" -fsyntax-only -Wall -Wextra -Werror)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

awk '
  FNR == 1 { ++page }
  /^ *```(c|cpp) *$/ {
    language = substr($1, 4)
    code = "#line " FNR + 1 " \"" FILENAME "\"\n"
    includes = ""
    is_whole = language == "c"
    next
  }
  !language { next }
  /^ *```/ {
    if (is_whole) {
      printf "%s", code >("whole" ++files "." language)
    } else {
      all_includes = all_includes includes
      parts = parts "namespace page" page " {\n" code "}\n"
    }
    language = ""
    next
  }
  /^ *#include/ { includes = includes $0 "\n" }
  /int main\(/ { is_whole = 1 }
  { code = code $0 "\n" }
  END {
    if (!parts) { print "the docs have no C++ block" >"/dev/stderr"; exit 1 }
    print "#include <rocshmem/rocshmem.hpp>\n" all_includes "using namespace rocshmem;\n" parts >"parts.cpp"
  }
' "$root/README.md" "$root"/docs/*.md

shopt -s nullglob
for file in *.c; do "${compile[@]}" -x c -std=c11 "$file"; done
printf '%s\n' *.cpp | xargs -n 1 -P "$(nproc)" "${compile[@]}" -std=c++17

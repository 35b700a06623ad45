// Failures inside the library. They unwind to the public call, which prints one line.
#pragma once

#include <cerrno>
#include <sstream>
#include <stdexcept>
#include <string>
#include <system_error>

namespace anyshmem {

template <class... Parts>
std::string concat(const Parts&... parts) {
  std::ostringstream text;
  text.imbue(std::locale::classic());
  (text << ... << parts);
  return text.str();
}

class Error : public std::runtime_error {
 public:
  template <class... Parts>
  explicit Error(const Parts&... parts) : std::runtime_error(concat(parts...)) {}
};

// The fault lies with another PE.
class PeerLost : public Error {
 public:
  using Error::Error;
};

// Every PE has failed alike, and the job can go on.
class Refused : public Error {
 public:
  using Error::Error;
};

// For system calls, which return -1 and set errno.
template <class Result>
Result check(Result result, const char* what) {
  if (result == -1) throw std::system_error(errno, std::generic_category(), what);
  return result;
}

}  // namespace anyshmem

// The tests. Numbers, names and titles are those of rocSHMEM's driver.
#pragma once

#include <vector>

namespace functional {

class Run;

// With two, PE 0 acts on PE 1.
enum Pes { kTwoPes, kAnyPes };

struct Test {
  int number;
  const char* name;
  const char* title;
  Pes pes;
  void (*body)(Run&);
};

using Family = std::vector<Test>;

// Each is in the file of its name.
Family atomics();
Family barriers();
Family collectives();
Family fences();
Family floods();
Family host_calls();
Family host_waits();
Family modules();
Family setup();
Family streams();
Family teams();
Family tiles();
Family transfers();

}  // namespace functional

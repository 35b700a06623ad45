// The tests. Numbers, names and titles are those of rocSHMEM's driver.
#pragma once

#include <vector>

namespace functional {

class Run;

struct Test {
  int number;
  const char* name;
  const char* title;
  void (*body)(Run&);
};

struct Family {
  std::vector<Test> on_two_pes;  // PE 0 acts on PE 1.
  std::vector<Test> on_any_pes;
};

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

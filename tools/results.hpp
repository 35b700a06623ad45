// One suite's timings, for us and for the peers.
#pragma once

#include <map>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

namespace anyshmem::tool {

class Results {
 public:
  // The first contender is ours. A row's ratio is the best of the others' times over its time.
  explicit Results(std::vector<std::string> contenders) : contenders_(std::move(contenders)) {}

  // Takes a benchmark program's output. Lines that are not results go to standard error.
  void add(const std::string& contender, const std::string& output);

  bool empty() const { return rows_.empty(); }
  std::string table() const;
  nlohmann::ordered_json to_json() const;

 private:
  struct Row {
    std::string operation;
    std::size_t bytes;
    std::map<std::string, std::vector<double>> microseconds;
  };

  Row& row(const std::string& operation, std::size_t bytes);

  std::vector<std::string> contenders_;
  std::vector<Row> rows_;
};

}  // namespace anyshmem::tool

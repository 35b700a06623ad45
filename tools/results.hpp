// One suite's timings at one number of PEs: ours, the peers' and the floor's.
#pragma once

#include <map>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <vector>

namespace anyshmem::tool {

class Results {
 public:
  struct Row {
    std::string operation;
    std::size_t bytes;
    std::map<std::string, std::vector<double>> microseconds;
  };

  // The first contender is ours.
  Results(std::vector<std::string> contenders, int pes)
      : contenders_(std::move(contenders)), pes_(pes) {}

  // Takes a benchmark program's output. Lines that are not results go to standard error.
  void add(const std::string& contender, const std::string& output);

  int pes() const { return pes_; }
  const std::vector<Row>& rows() const { return rows_; }
  // The fastest peer's median over ours, and the floor's.
  std::optional<double> against_peers(const Row& row) const;
  std::optional<double> against_floor(const Row& row) const;

  std::string table() const;
  void append_to(nlohmann::ordered_json& rows) const;

 private:
  Row& row(const std::string& operation, std::size_t bytes);

  std::vector<std::string> contenders_;
  int pes_;
  std::vector<Row> rows_;
};

}  // namespace anyshmem::tool

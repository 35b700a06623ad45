#include "results.hpp"

#include <algorithm>
#include <format>
#include <iostream>
#include <sstream>

namespace anyshmem::tool {
namespace {

double median(std::vector<double> samples) {
  std::ranges::sort(samples);
  return (samples[(samples.size() - 1) / 2] + samples[samples.size() / 2]) / 2;
}

}  // namespace

void Results::add(const std::string& contender, const std::string& output) {
  std::istringstream lines(output);
  for (std::string line; std::getline(lines, line);) {
    std::istringstream fields(line);
    std::string operation;
    std::size_t bytes = 0;
    double microseconds = 0;
    if (std::getline(fields, operation, '\t') >> bytes >> microseconds) {
      row(operation, bytes).microseconds[contender].push_back(microseconds);
    } else {
      std::cerr << line << '\n';
    }
  }
}

// Keeps an operation's rows together, in the order that they first came.
Results::Row& Results::row(const std::string& operation, std::size_t bytes) {
  auto place = rows_.end();
  for (auto other = rows_.begin(); other != rows_.end(); ++other) {
    if (other->operation != operation) continue;
    if (other->bytes == bytes) return *other;
    place = other + 1;
  }
  return *rows_.insert(place, {operation, bytes, {}});
}

std::string Results::table() const {
  std::string text = std::format("{:<32}{:>10}", "operation", "bytes");
  for (const std::string& contender : contenders_) text += std::format("{:>14}", contender);
  if (contenders_.size() > 1) text += std::format("{:>9}", "ratio");
  for (const Row& row : rows_) {
    text += std::format("\n{:<32}{:>10}", row.operation,
                        row.bytes == 0 ? "" : std::to_string(row.bytes));
    std::vector<double> medians;
    for (const std::string& contender : contenders_) {
      const auto samples = row.microseconds.find(contender);
      if (samples == row.microseconds.end()) {
        text += std::format("{:>14}", "-");
      } else {
        text += std::format("{:>14.4g}", medians.emplace_back(median(samples->second)));
      }
    }
    if (medians.size() > 1 && row.microseconds.contains(contenders_[0])) {
      text += std::format("{:>8.2f}x",
                          *std::min_element(medians.begin() + 1, medians.end()) / medians[0]);
    }
  }
  return text;
}

nlohmann::ordered_json Results::to_json() const {
  auto rows = nlohmann::ordered_json::array();
  for (const Row& row : rows_) {
    rows.push_back(
        {{"operation", row.operation}, {"bytes", row.bytes}, {"microseconds", row.microseconds}});
  }
  return rows;
}

}  // namespace anyshmem::tool

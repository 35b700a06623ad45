#include "results.hpp"

#include <algorithm>
#include <format>
#include <iostream>
#include <ranges>
#include <sstream>

namespace anyshmem::tool {
namespace {

constexpr const char* kFloor = "floor";

std::optional<double> median(const Results::Row& row, const std::string& contender) {
  const auto found = row.microseconds.find(contender);
  if (found == row.microseconds.end()) return std::nullopt;
  std::vector<double> samples = found->second;
  std::ranges::sort(samples);
  return (samples[(samples.size() - 1) / 2] + samples[samples.size() / 2]) / 2;
}

std::optional<double> quotient(std::optional<double> above, std::optional<double> below) {
  return above > 0 && below > 0 ? std::optional(above.value_or(0) / below.value_or(1))
                                : std::nullopt;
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
      row(operation, bytes)
          .microseconds[line.ends_with(kFloor) ? kFloor : contender]
          .push_back(microseconds);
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

std::optional<double> Results::against_peers(const Row& row) const {
  std::optional<double> fastest;
  for (const std::string& peer : contenders_ | std::views::drop(1)) {
    if (const auto time = median(row, peer); time && (!fastest || time < fastest)) fastest = time;
  }
  return quotient(fastest, median(row, contenders_[0]));
}

std::optional<double> Results::against_floor(const Row& row) const {
  return quotient(median(row, kFloor), median(row, contenders_[0]));
}

std::string Results::table() const {
  std::vector<std::string> columns = contenders_;
  columns.emplace_back(kFloor);
  std::string text = std::format("{:<34}{:>11}", "operation", "bytes");
  for (const std::string& column : columns) text += std::format("{:>13}", column);
  text += std::format("{:>9}{:>10}", "ratio", "of floor");
  for (const Row& row : rows_) {
    text += std::format("\n{:<34}{:>11}", row.operation,
                        row.bytes == 0 ? "" : std::to_string(row.bytes));
    for (const std::string& column : columns) {
      const auto time = median(row, column);
      text += time ? std::format("{:>13.4g}", *time) : std::format("{:>13}", "-");
    }
    const auto ratio = against_peers(row);
    text += ratio ? std::format("{:>8.2f}x", *ratio) : std::format("{:>9}", "-");
    if (const auto share = against_floor(row)) text += std::format("{:>9.0f}%", 100 * *share);
  }
  return text;
}

void Results::append_to(nlohmann::ordered_json& rows) const {
  for (const Row& row : rows_) {
    rows.push_back({{"operation", row.operation},
                    {"pes", pes_},
                    {"bytes", row.bytes},
                    {"microseconds", row.microseconds}});
  }
}

}  // namespace anyshmem::tool

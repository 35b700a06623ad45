#include "chart.hpp"

#include <algorithm>
#include <cmath>
#include <format>

namespace anyshmem::tool {
namespace {

constexpr int kWidth = 900;
constexpr int kTop = 62;
constexpr int kLineHeight = 14;

// A logarithmic axis of ratios. Those beyond it lie at its ends.
struct Panel {
  const char* title;
  std::optional<double> (Results::*ratio)(const Results::Row&) const;
  int left;
  int lowest_power;
  int highest_power;
  double poor;  // A dot is red below this, and green from the next.
  double good;

  double x(double value) const {
    constexpr int kOctave = 45;
    return left + kOctave * (std::clamp<double>(std::log2(value), lowest_power, highest_power) -
                             lowest_power);
  }
};

constexpr std::array kPanels{
    Panel{"Against the fastest peer", &Results::against_peers, 250, -2, 6, 0.95, 2},
    Panel{"Against the floor", &Results::against_floor, 690, -3, 1, 0.5, 0.85}};

std::string escaped(std::string_view text) {
  std::string result;
  for (const char letter : text) {
    result += std::string_view("<>&").contains(letter) ? std::format("&#{:d};", letter)
                                                       : std::string(1, letter);
  }
  return result;
}

std::string label(double x, int y, const char* anchor, std::string_view text) {
  return std::format(R"(<text x="{:.0f}" y="{}" text-anchor="{}">{}</text>)"
                     "\n",
                     x, y, anchor, escaped(text));
}

std::string rule(double x, int y, double to_x, int to_y, const char* colour) {
  return std::format(R"(<path d="M{:.0f} {}L{:.0f} {}" stroke="{}"/>)"
                     "\n",
                     x, y, to_x, to_y, colour);
}

std::string axis(const Panel& panel, int bottom) {
  std::string svg = label(panel.left, kTop - 30, "start", panel.title);
  for (int power = panel.lowest_power; power <= panel.highest_power; ++power) {
    const double x = panel.x(std::exp2(power));
    svg += rule(x, kTop - 10, x, bottom, power == 0 ? "#333" : "#ccc");
    svg += label(x, kTop - 14, "middle",
                 std::format("{}{}x", power < 0 ? "1/" : "", 1 << std::abs(power)));
  }
  return svg;
}

std::string dot(const Panel& panel, int y, double ratio, std::size_t bytes) {
  const char* kind = ratio < panel.poor ? "poor" : ratio < panel.good ? "fair" : "good";
  return std::format(R"(<circle class="{}" cx="{:.0f}" cy="{}" r="{:.1f}"/>)"
                     "\n",
                     kind, panel.x(ratio), y, 2 + std::log2(static_cast<double>(bytes + 1)) / 8);
}

}  // namespace

std::string chart_of(const std::string& suite, std::span<const Results> heats) {
  std::vector<std::string> operations;
  std::string marks;
  std::string counts;
  for (const Results& heat : heats) {
    counts += std::format("{}{}", counts.empty() ? "" : ", ", heat.pes());
    for (const Results::Row& row : heat.rows()) {
      for (const Panel& panel : kPanels) {
        const std::optional<double> ratio = (heat.*panel.ratio)(row);
        if (!ratio) continue;
        const auto line = std::ranges::find(operations, row.operation) - operations.begin();
        if (line == std::ssize(operations)) operations.push_back(row.operation);
        marks += dot(panel, kTop + static_cast<int>(line) * kLineHeight, *ratio, row.bytes);
      }
    }
  }

  const int bottom = kTop + static_cast<int>(operations.size()) * kLineHeight;
  std::string svg = std::format(
      R"(<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {0} {1}" width="{0}" font-family="sans-serif" font-size="11">
<style>circle{{opacity:.55}} .poor{{fill:#c22}} .fair{{fill:#c80}} .good{{fill:#185}}</style>
<rect width="{0}" height="{1}" fill="#fff"/>
)",
      kWidth, bottom + 8);
  svg += label(8, 14, "start",
               std::format("Speed in the {} suite, with {} PEs. Larger dots are larger sizes.",
                           suite, counts));
  for (int y = kTop; const std::string& operation : operations) {
    svg += label(kPanels[0].left - 12, y + 4, "end", operation);
    svg += rule(kPanels[0].left, y, kWidth - 30, y, "#eee");
    y += kLineHeight;
  }
  for (const Panel& panel : kPanels) svg += axis(panel, bottom);
  return svg + marks + "</svg>\n";
}

}  // namespace anyshmem::tool

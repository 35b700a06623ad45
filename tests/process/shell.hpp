// Runs shell commands, as a user would. The environment names the programs: $ANYSHMEM is the tool,
// $HOST holds the host's scenarios, and so on.
#pragma once

#include <gmock/gmock.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>
#include <vector>

using testing::Contains;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::MatchesRegex;
using testing::SizeIs;

using Lines = std::vector<std::string>;

struct Outcome {
  int status;
  Lines output;  // Sorted, since PEs print in any order.
  Lines errors;
};

inline Lines read_lines(const std::filesystem::path& path) {
  Lines lines;
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) lines.push_back(line);
  return lines;
}

// The command runs in a new folder. Several may run at once.
inline Outcome sh(const std::string& command) {
  std::string folder = std::filesystem::temp_directory_path() / "anyshmem-test-XXXXXX";
  EXPECT_NE(mkdtemp(folder.data()), nullptr);
  std::ofstream(folder + "/.sh") << command << '\n';
  std::string in_quotes;
  for (const char letter : folder) in_quotes += letter == '\'' ? R"('\'')" : std::string(1, letter);
  const int status = std::system(
      ("cd '" + in_quotes + "' && exec timeout -k 1 100 bash .sh </dev/null >.out 2>.err").c_str());
  Outcome outcome{WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
                  read_lines(folder + "/.out"), read_lines(folder + "/.err")};
  std::ranges::sort(outcome.output);
  // A process that the command has left to die may still be writing there.
  std::error_code error;
  do {
    std::filesystem::remove_all(folder, error);
  } while (error == std::errc::directory_not_empty);
  return outcome;
}

// `arguments` follow `anyshmem run`.
inline Outcome run(const std::string& arguments) { return sh("\"$ANYSHMEM\" run " + arguments); }

inline Lines greetings(int pes) {
  Lines lines;
  for (int pe = 0; pe < pes; ++pe) {
    lines.push_back("PE " + std::to_string(pe) + " of " + std::to_string(pes));
  }
  std::ranges::sort(lines);
  return lines;
}

inline void expect_success(const Outcome& outcome, const Lines& output) {
  EXPECT_EQ(outcome.status, 0);
  EXPECT_EQ(outcome.output, output);
  EXPECT_THAT(outcome.errors, IsEmpty());
}

// `line` is a regular expression for all that follows "anyshmem: ".
inline void expect_one_line(const Outcome& outcome, int status, const std::string& line) {
  EXPECT_EQ(outcome.status, status) << line;
  EXPECT_THAT(outcome.errors, ElementsAre(MatchesRegex("anyshmem: " + line)));
}

// The commands of the manual, as a reader would type them.
//
// A line of an `sh` block that ends with `# fails` must fail. `# needs ...` holds for its line, or on a line
// of its own for the rest of the block.
#include "shmem_gpu/jobs.hpp"

namespace ferry::test {
namespace {

/// The files that the commands speak of.
constexpr std::string_view preparation = R"sh(
  set -e
  cp -r "$SOURCE/examples" .
  mkdir -p nodes runs-before runs-after .local/state/ferry
  for file in survey before after nodes/a nodes/b runs-before/a runs-after/a .local/state/ferry/profile; do
    cp "$SOURCE/tests/data/h200-survey-v1.json" $file.json
  done
  echo '[::] add | n_dpus=4 e_type=float | latency_us=5' | xz > run.log.xz
  echo 'gpus >= 1' > contract.txt
  echo 'import torch; torch.ones(4).cuda()' > train.py
)sh";

struct Commands {
  std::string for_any_machine;
  /// Those too, and the ones that need a GPU.
  std::string with_gpu;
};

Commands commands_of(const std::string& page) {
  Commands commands;
  std::ifstream file(page == "README" ? "README.md" : "docs/" + page + ".md");
  std::optional<std::string> block_needs;
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with("```")) {
      block_needs = line == "```sh" ? std::optional("") : std::nullopt;
      continue;
    }
    // `./dev` is what has started this test.
    if (!block_needs || line.starts_with("./dev")) continue;
    const std::size_t mark = line.find("# needs ");
    const std::string needs = mark != std::string::npos ? line.substr(mark) : *block_needs;
    if (mark == 0) block_needs = needs;
    if (mark != 0) line += line.ends_with("# fails") ? "\n[ $? = 1 ] || exit 1" : "\n[ $? = 0 ] || exit 1";
    if (needs.empty()) commands.for_any_machine += line + '\n';
    if (needs.empty() || needs.ends_with("a GPU")) commands.with_gpu += line + '\n';
  }
  return commands;
}

std::vector<std::string> pages_with(bool (*has)(const Commands&)) {
  std::vector<std::string> pages{"README"};
  for (const auto& entry : std::filesystem::directory_iterator("docs")) {
    if (entry.path().extension() == ".md") pages.push_back(entry.path().stem());
  }
  std::erase_if(pages, [&](const std::string& page) { return !has(commands_of(page)); });
  std::ranges::sort(pages);
  return pages;
}

void expect_success(const std::string& commands) {
  if (is_sanitized && commands.find("ferry env") != std::string::npos)
    GTEST_SKIP() << "built with a sanitizer";
  const Outcome outcome = run_job(fmt::format("{}set +e -x\n{}", preparation, commands));
  EXPECT_EQ(outcome.status, 0) << outcome.out << outcome.err;
}

std::string name_of(const testing::TestParamInfo<std::string>& page) {
  std::string name = page.param;
  std::ranges::replace(name, '-', '_');
  return name;
}

class Page : public testing::TestWithParam<std::string> {};
class GpuPage : public Page {};

TEST_P(Page, HasCommandsThatWork) { expect_success(commands_of(GetParam()).for_any_machine); }

TEST_P(GpuPage, HasCommandsThatWork) {
  const std::string commands = commands_of(GetParam()).with_gpu;
  if (!has_gpu()) GTEST_SKIP() << "no GPU";
  if (commands.find("python3") != std::string::npos && Sandbox().run("python3 -c 'import torch'").status != 0)
    GTEST_SKIP() << "no PyTorch";
  expect_success(commands);
}

INSTANTIATE_TEST_SUITE_P(Each, Page, testing::ValuesIn(pages_with([](const Commands& commands) {
                           return !commands.for_any_machine.empty();
                         })),
                         name_of);
INSTANTIATE_TEST_SUITE_P(Each, GpuPage, testing::ValuesIn(pages_with([](const Commands& commands) {
                           return commands.with_gpu != commands.for_any_machine;
                         })),
                         name_of);

}  // namespace
}  // namespace ferry::test

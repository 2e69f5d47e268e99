#include "file_tests.hpp"

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <iostream>
#include <map>
#include <memory>

#include "case_check.hpp"
#include "common/random.hpp"
#include "common/sizes/size_file.hpp"
#include "common/text.hpp"
#include "harness.hpp"

namespace lacuna::clients {
namespace {

constexpr int64_t faults_shown = 10;

struct NamedTest {
  std::vector<Case> cases;
  Skipped skipped;
};

class FileTest : public testing::Test {
 public:
  FileTest(std::shared_ptr<const NamedTest> test, int ordinal) : test_(std::move(test)), ordinal_(ordinal) {}

  void TestBody() override {
    std::string skipped;
    for (const std::string& note : skip_notes(test_->skipped)) skipped += printable(note) + '\n';
    if (test_->cases.empty()) GTEST_SKIP() << skipped;

    Device device(ordinal_, settings().small ? Memory::exact : Memory::reused);
    int64_t faults = 0;
    for (const Case& product : test_->cases) {
      const Verdict verdict = check_case(device, product);
      if (!verdict.ok() && ++faults <= faults_shown)
        ADD_FAILURE() << verdict.fault << "\n  in " << printable(describe(product));
    }
    std::cout << std::ssize(test_->cases) - faults << " of " << test_->cases.size() << " cases passed.\n" << skipped;
    const auto graphs = std::ranges::count_if(test_->cases, [](const Case& product) { return product.test.in_graph; });
    if (graphs > 0 && !has_graphs(device))
      std::cout << "Skipped the graph in " << graphs << ": this device has none.\n";
  }

 private:
  std::shared_ptr<const NamedTest> test_;
  int ordinal_;
};

// Each is as likely to stay as any other, and the order is kept.
void keep_sample(std::vector<Case>& cases, int64_t wanted) {
  uint64_t left = cases.size();
  std::vector<Case> kept;
  for (Case& product : cases) {
    if (random_bits(1, left) % left < wanted - kept.size()) kept.push_back(std::move(product));
    --left;
  }
  cases = std::move(kept);
}

// Google Test's filters give a meaning to most other letters.
std::string identifier(std::string name) {
  std::ranges::replace_if(name, [](unsigned char letter) { return std::isalnum(letter) == 0; }, '_');
  return name;
}

void register_file(const std::string& path, const FileChoice& choice, const std::vector<int>& devices) {
  SizeFile file = read_size_file(path, choice.include_folders);
  for (const std::string& warning : file.warnings) std::cerr << "lacuna-test: " << printable(warning) << '\n';
  if (file.unread > 0) throw BadSizeFile(path + ": some of its calls cannot be read, so they would go untested");
  narrow(file, {}, choice.categories);
  const size_t all = file.cases.size();
  if (choice.sample) keep_sample(file.cases, *choice.sample);
  std::cerr << path << ": taking " << file.cases.size() << " of " << all << " cases\n";

  std::map<std::string, NamedTest> tests;
  for (Case& product : file.cases) tests[identifier(product.set)].cases.push_back(std::move(product));
  for (const auto& skip : file.skipped) tests[identifier(skip.first.set)].skipped.insert(skip);
  const std::string suite = file_suite_prefix + identifier(std::filesystem::path(path).stem());
  for (auto& [name, test] : tests) {
    const auto shared = std::make_shared<const NamedTest>(std::move(test));
    for (const int ordinal : devices) {
      testing::RegisterTest(suite.c_str(), (name + '/' + device_name({ordinal, 0})).c_str(), nullptr, nullptr, __FILE__,
                            __LINE__, [shared, ordinal] { return new FileTest(shared, ordinal); });
    }
  }
}

}  // namespace

void register_file_tests(const FileChoice& choice, const std::vector<int>& devices) {
  for (const std::string& path : choice.paths) register_file(path, choice, devices);
}

}  // namespace lacuna::clients

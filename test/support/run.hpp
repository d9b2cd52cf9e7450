// doctest's runner, with an exit status that never calls a test passed if it did not run or checked nothing.
#pragma once

#define DOCTEST_CONFIG_IMPLEMENT
#include <doctest/doctest.h>

#include "skip.hpp"

namespace suite {

inline constexpr int skipped_status = 77;

class attendance : public doctest::IReporter {
 public:
  static inline bool checked_nothing = false;

  explicit attendance(const doctest::ContextOptions& options) : runs_all_(options.no_skip) {}

  void test_case_start(const doctest::TestCaseData& test) override {
    name_ = test.m_name;
    skips_before_ = skips;
  }
  void test_case_end(const doctest::CurrentTestCaseStats& stats) override {
    if (stats.numAssertsCurrentTest == 0 && stats.testCaseSuccess && skips == skips_before_) complain(name_);
  }
  // Called for the cases that a filter leaves out, too.
  void test_case_skipped(const doctest::TestCaseData& test) override {
    if (test.m_skip && !runs_all_) skip(test.m_name);
  }
  void test_run_end(const doctest::TestRunStats& stats) override {
    if (stats.numTestCasesPassingFilters == 0 && skips == 0) complain("this run");
  }

  void report_query(const doctest::QueryData&) override {}
  void test_run_start() override {}
  void test_case_reenter(const doctest::TestCaseData&) override {}
  void test_case_exception(const doctest::TestCaseException&) override {}
  void subcase_start(const doctest::SubcaseSignature&) override {}
  void subcase_end() override {}
  void log_assert(const doctest::AssertData&) override {}
  void log_message(const doctest::MessageData&) override {}

 private:
  static void complain(const char* name) {
    std::printf("Failed: nothing was checked in: %s\n", name);
    checked_nothing = true;
  }

  bool runs_all_;
  const char* name_ = "";
  int skips_before_ = 0;
};

inline int run(int argc, char** argv) {
  doctest::registerReporter<attendance>("attendance", 0, false);
  if (doctest::Context(argc, argv).run() != 0 || attendance::checked_nothing) return 1;
  return skips > 0 ? skipped_status : 0;
}

}  // namespace suite

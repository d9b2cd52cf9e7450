// Python holds its own stopwatch, so that the socket costs it nothing.
#include "harness/python_peer.hpp"

#include <iomanip>
#include <sstream>

#include "harness/process.hpp"

namespace bench {
namespace {

// These peers allocate their results. This gives them what the others' buffers have: no page faults, and huge pages.
std::vector<std::string> allocator_settings() {
  return {"MALLOC_MMAP_MAX_=0", "MALLOC_TRIM_THRESHOLD_=17179869184",
          "MALLOC_ARENA_MAX=1",  // A pool thread's own arena would map large blocks whatever MALLOC_MMAP_MAX_ says.
          "GLIBC_TUNABLES=glibc.malloc.hugetlb=1"};
}

template <class Items, class Print>
void print_list(std::ostream& out, const Items& items, const Print& print) {
  const char* separator = "";
  out << '[';
  for (const auto& item : items) {
    out << separator;
    print(item);
    separator = ", ";
  }
  out << ']';
}

std::string load_request(const std::string& workload, const problem& operands) {
  std::ostringstream out;
  const auto number = [&](auto value) { out << value; };
  out << std::setprecision(17) << R"({"workload": )" << std::quoted(workload) << R"(, "epsilon": )" << norm_epsilon;
  print_list(out << R"(, "scales": )", scales, number);
  print_list(out << R"(, "shapes": )", operands.inputs, [&](const buffer& in) { print_list(out, in.shape, number); });
  print_list(out << R"(, "output_bytes": )", operands.outputs, [&](const buffer& result) { out << result.bytes; });
  out << '}';
  return out.str();
}

}  // namespace

python_peer::python_peer(const std::string& interpreter, const std::string& peer, int thread_count)
    : name(peer),
      threads(thread_count),
      process_({interpreter, "-B", BENCH_PYTHON_SERVER, peer, std::to_string(thread_count)}, allocator_settings()) {
  try {
    version = reply();
  } catch (const std::runtime_error& error) {
    throw unsupported(error.what());
  }
}

bool python_peer::load(const std::string& workload, const problem& operands) const {
  send_line(load_request(workload, operands));
  for (const buffer& input : operands.inputs) process_.write(input.data, input.bytes);
  const bool scalar = reply() == "scalar";
  for (const buffer& output : operands.outputs) process_.read(output.data, output.bytes);
  return !scalar;
}

double python_peer::best_time(index calls, int samples) const {
  wait_for_idle_threads();
  send_line(R"({"calls": )" + std::to_string(calls) + R"(, "samples": )" + std::to_string(samples) + '}');
  const double seconds = std::stod(reply());
  wait_for_idle_threads(process_.id());
  return seconds;
}

void python_peer::send_line(const std::string& text) const { process_.write((text + '\n').data(), text.size() + 1); }

std::string python_peer::reply() const {
  const std::string line = process_.read_line();
  std::string text = line.substr(line.find(' ') + 1);
  if (!line.starts_with("ok ")) throw std::runtime_error(text);
  return text;
}

}  // namespace bench

// A socket pair and not two pipes, because only a socket can be written to without the risk of SIGPIPE.
#include "harness/child.hpp"

#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <stdexcept>
#include <string_view>
#include <system_error>

namespace bench {
namespace {

std::vector<char*> null_terminated(std::vector<std::string>& words) {
  std::vector<char*> result(words.size() + 1, nullptr);
  std::transform(words.begin(), words.end(), result.begin(), [](std::string& word) { return word.data(); });
  return result;
}

void inherit_environment(std::vector<std::string>& settings) {
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view ours = *entry, name = ours.substr(0, ours.find('=') + 1);
    const auto overrides = [name](const std::string& setting) { return setting.starts_with(name); };
    if (std::none_of(settings.begin(), settings.end(), overrides)) settings.emplace_back(ours);
  }
}

// `step(offset)` moves some of the bytes from there on, and returns how many.
template <class Step>
void transfer(std::size_t size, const Step& step) {
  for (std::size_t done = 0; done < size;) {
    const ssize_t count = step(done);
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0) throw std::runtime_error("its process has ended");
    done += static_cast<std::size_t>(count);
  }
}

}  // namespace

child::child(std::vector<std::string> command, std::vector<std::string> settings) {
  inherit_environment(settings);
  const std::vector<char*> arguments = null_terminated(command), environment = null_terminated(settings);
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot make a socket pair");
  }
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
  const int error = posix_spawnp(&id_, arguments[0], &actions, nullptr, arguments.data(), environment.data());
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  if (error != 0) {
    close(ends[0]);
    throw std::system_error(error, std::generic_category(), "cannot run " + command[0]);
  }
  socket_ = ends[0];
}

// The end of its input tells the program to exit.
child::~child() {
  close(socket_);
  waitpid(id_, nullptr, 0);
}

void child::write(const void* data, std::size_t size) const {
  transfer(size, [&](std::size_t done) {
    return send(socket_, static_cast<const char*>(data) + done, size - done, MSG_NOSIGNAL);
  });
}

void child::read(void* data, std::size_t size) const {
  transfer(size, [&](std::size_t done) { return recv(socket_, static_cast<char*>(data) + done, size - done, 0); });
}

std::string child::read_line() const {
  std::string line;
  char next = 0;
  for (read(&next, 1); next != '\n'; read(&next, 1)) line += next;
  return line;
}

}  // namespace bench

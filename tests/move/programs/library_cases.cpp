// Gather, scatter and files: their methods, their limits and their errors. The random programs check their
// data.
#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <string>

#include "cuda.hpp"

namespace cases {
namespace {

using ferry::move::Block;
using ferry::move::Range;

/// Fills the GPU's buffer with the host's blocks in reverse.
struct Gathering {
  Gathering(std::size_t count, std::size_t size, bool is_pinned = true)
      : pageable(count * size),
        host(is_pinned ? allocate_pinned(count * size) : pageable.data()),
        gpu(allocate_on_gpu(count * size)),
        expected(random_bytes(count + size, count * size)) {
    for (std::size_t i = 0; i < count; ++i) {
      blocks.push_back({gpu + (i * size), host + ((count - 1 - i) * size), size});
      std::memcpy(host + ((count - 1 - i) * size), &expected[i * size], size);
    }
  }

  bool has_arrived() const { return gpu_holds(gpu, expected); }
  const Block* list_on_gpu() const {
    unsigned char* const list = allocate_on_gpu(blocks.size() * sizeof(Block));
    ferry::move::copy(list, blocks.data(), blocks.size() * sizeof(Block));
    CU(cuCtxSynchronize);
    return reinterpret_cast<Block*>(list);
  }

  Bytes pageable;
  unsigned char* host;
  unsigned char* gpu;
  Bytes expected;
  std::vector<Block> blocks;
};

/// Prints the driver's calls for each kind of list: its launches, and whether it made copies.
void methods() {
  CUstream stream = make_stream();
  const auto print = [&](const char* name, const Gathering& gathering) {
    const auto counts = [] {
      return std::array{count_calls("cuLaunchKernel"), count_calls("cuMemcpyBatch"), count_calls("cuMemcpy")};
    };
    const auto before = counts();
    ferry::move::gather(gathering.blocks, stream);
    const auto after = counts();
    expect(gathering.has_arrived());
    std::printf("%s: %d %d\n", name, after[0] - before[0],
                after[1] - before[1] + after[2] - before[2] > 0 ? 1 : 0);
  };
  print("short", {3000, 64});
  print("long", {16, 65536});
  print("two", {2, 64});
  print("pageable", {3000, 64, false});
}

/// No list is used again before its kernel has run, and no stream waits for another.
void lists_of_a_stream_that_is_held_up() {
  CUstream held = make_stream();
  CUstream free = make_stream();
  constexpr std::size_t each = 16;
  const Gathering first(each, 32);
  const Gathering on_held(32 * each, 32);
  const Gathering on_free(each, 48);
  const Gathering many(100 * each, 32);
  ferry::move::gather(first.blocks, free);
  CU(cuStreamSynchronize, free);
  Hold hold(held);
  for (std::size_t i = 0; i < on_held.blocks.size(); i += each)
    ferry::move::check(ferry_move_gather(&on_held.blocks[i], each, 0, held));
  ferry::move::gather(on_free.blocks, free);
  CU(cuStreamSynchronize, free);
  expect(hold.release());
  for (std::size_t i = 0; i < many.blocks.size(); i += each)
    ferry::move::check(ferry_move_gather(&many.blocks[i], each, 0, held));
  expect(first.has_arrived() && on_held.has_arrived() && on_free.has_arrived() && many.has_arrived());
}

void captured_lists() {
  const Gathering on_host(20, 100);
  const Gathering on_gpu(30, 100);
  const Block* const list = on_gpu.list_on_gpu();
  const Range range{on_host.gpu, 0, 1};
  CUstream stream = make_stream();
  CUgraph graph = nullptr;
  CUgraphExec executable = nullptr;
  CU(cuStreamBeginCapture, stream, CU_STREAM_CAPTURE_MODE_GLOBAL);
  ferry::move::gather(on_host.blocks, stream);
  expect(ferry_move_gather(list, 30, 0, stream) == FERRY_MOVE_INVALID);
  expect(ferry_move_read(0, &range, 1, stream) == FERRY_MOVE_INVALID);
  ferry::move::check(ferry_move_gather(list, 30, FERRY_MOVE_PINNED, stream));
  CU(cuStreamEndCapture, stream, &graph);
  CU(cuGraphInstantiateWithFlags, &executable, graph, 0);
  CU(cuGraphLaunch, executable, stream);
  expect(on_host.has_arrived() && on_gpu.has_arrived());
}

void lists_after_a_reset() {
  for (int round = 0; round < 2; ++round) {
    const Gathering gathering(100, 100);
    ferry::move::gather(gathering.blocks);
    expect(gathering.has_arrived());
    CU(cuDevicePrimaryCtxReset, 0);
    enter_gpu();
  }
}

int make_file(const Bytes& content, int flags) {
  std::string name = "move-XXXXXX";
  const int made = mkstemp(name.data());
  expect(write(made, content.data(), content.size()) == static_cast<ssize_t>(content.size()));
  int file = open(name.c_str(), flags);
  if (file < 0) file = open(name.c_str(), flags & ~O_DIRECT);
  unlink(name.c_str());
  return file;
}

/// To the file's last byte, which ends no block, and back into a file that is empty.
void whole_file() {
  const Bytes content = random_bytes(1, (4 * buffer_size) + 13);
  for (const int direct : {0, O_DIRECT}) {
    const std::array ranges{Range{allocate_on_gpu(content.size()), 0, content.size()}};
    ferry::move::read(make_file(content, O_RDONLY | direct), ranges);
    expect(gpu_holds(static_cast<unsigned char*>(ranges[0].gpu), content));
    const int file = make_file({}, O_RDWR | direct);
    ferry::move::write(file, ranges);
    Bytes written(content.size() + 1);
    expect(fcntl(file, F_SETFL, 0) == 0 && lseek(file, 0, SEEK_CUR) == 0);
    written.resize(static_cast<std::size_t>(read(file, written.data(), written.size())));
    expect(written == content);
  }
  if (is_stand_in()) std::printf("cuFile %s\n", count_calls("cuFile") > 0 ? "ran" : "did not run");
}

/// The stream's earlier work writes the blocks, and then the file.
void sources_written_by_earlier_work() {
  static const Gathering gathering(100, 100, false);
  static const Bytes late = gathering.pageable;
  static const int file = make_file(Bytes(late.size()), O_RDWR);
  const auto write_blocks = [](void*) {
    usleep(20'000), std::memcpy(gathering.host, late.data(), late.size());
  };
  const auto write_file = [](void*) {
    usleep(20'000), expect(pwrite(file, late.data(), late.size(), 0) > 0);
  };
  ferry::move::gather(gathering.blocks);
  CU(cuCtxSynchronize);
  std::memset(gathering.host, 0, late.size());
  CU(cuLaunchHostFunc, nullptr, write_blocks, nullptr);
  ferry::move::gather(gathering.blocks);
  expect(gathering.has_arrived());
  CU(cuLaunchHostFunc, nullptr, write_file, nullptr);
  ferry::move::read(file, std::array{Range{gathering.gpu, 0, late.size()}});
  expect(gpu_holds(gathering.gpu, late));
}

void without(const char* function) {
  fail_calls(function, 0, 1'000'000);
  for (const bool is_pinned : {true, false}) {
    const Gathering on_host(100, 100, is_pinned);
    const Gathering on_gpu(100, 200, is_pinned);
    ferry::move::gather(on_host.blocks);
    ferry::move::check(
        ferry_move_gather(on_gpu.list_on_gpu(), 100, is_pinned ? FERRY_MOVE_PINNED : 0, nullptr));
    expect(on_host.has_arrived() && on_gpu.has_arrived());
  }
  whole_file();
  std::printf("%s\n", count_calls(function) > 0 ? "tried" : "not tried");
}

/// Prints each status and message.
void bad_arguments() {
  const auto print = [](ferry_move_status status) {
    std::printf("%d %s\n", status, status != FERRY_MOVE_OK ? ferry_move_last_error() : "ok");
  };
  Gathering gathering(8, 1 << 20);
  const Bytes content = random_bytes(1, 1000);
  const int file = make_file(content, O_RDONLY);
  const auto move_range = [&](auto function, int descriptor, Range range) {
    print(function(descriptor, &range, 1, nullptr));
  };
  print(ferry_move_copy_2d(gathering.gpu, 10, gathering.host, 20, 11, 2, nullptr));
  print(ferry_move_copy_2d(gathering.gpu, SIZE_MAX / 2, gathering.host, 20, 11, 4, nullptr));
  print(ferry_move_gather(nullptr, 1, 0, nullptr));
  print(ferry_move_gather(nullptr, 0, 0, nullptr));
  print(ferry_move_gather(gathering.blocks.data(), 8, 2, nullptr));
  print(ferry_move_gather(gathering.list_on_gpu(), 1'000'000, 0, nullptr));
  gathering.blocks.back().size *= 8;
  expect(ferry_move_gather(gathering.blocks.data(), 8, 0, nullptr) == FERRY_MOVE_GPU_ERROR);
  move_range(ferry_move_read, file, {gathering.gpu, 1, 1000});
  move_range(ferry_move_read, file, {gathering.gpu, UINT64_MAX, 2});
  move_range(ferry_move_read, file, {gathering.host, 0, 10});
  move_range(ferry_move_read, -1, {gathering.gpu, 0, 10});
  move_range(ferry_move_read, open(".", O_RDONLY), {gathering.gpu, 0, 10});
  move_range(ferry_move_read, open("/dev/null", O_RDONLY), {gathering.gpu, 0, 10});
  move_range(ferry_move_write, file, {gathering.gpu, 0, 10});
  move_range(ferry_move_write, make_file(content, O_WRONLY | O_APPEND), {gathering.gpu, 0, 10});
  move_range(ferry_move_write, open("/dev/full", O_WRONLY), {gathering.gpu, 0, 8 << 20});
  move_range(ferry_move_read, file, {gathering.gpu, 0, 1000});
  expect(gpu_holds(gathering.gpu, content));
}

}  // namespace

std::vector<Case> library_cases() {
  return {{"methods", methods},
          {"lists_of_a_stream_that_is_held_up", lists_of_a_stream_that_is_held_up},
          {"captured_lists", captured_lists},
          {"lists_after_a_reset", lists_after_a_reset},
          {"sources_written_by_earlier_work", sources_written_by_earlier_work},
          {"whole_file", whole_file},
          {"without_pinned_memory", [] { without("cuMemHostRegister"); }},
          {"without_the_kernel", [] { without("cuModuleLoadData"); }},
          {"without_cufile", [] { without("cuFile"); }},
          {"bad_arguments", bad_arguments}};
}

}  // namespace cases

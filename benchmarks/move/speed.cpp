// The mover beside the vendor's calls; see README.md. Each way's data is checked once, outside the timed
// part.
#include <fcntl.h>
#include <ferry/move.hpp>
#include <unistd.h>

#include <random>

#include "gpu_shim/runtime.hpp"
#include "timing.hpp"

namespace speed {
namespace {

void check(cudaError_t status) { require(status == cudaSuccess, cudaGetErrorString(status)); }

struct Buffers {
  explicit Buffers(std::size_t bytes) : size(bytes), pageable(fill(map_pages(size), size)) {
    check(cudaMalloc(reinterpret_cast<void**>(&gpu), size));
    check(cudaHostAlloc(reinterpret_cast<void**>(&pinned), size, 0));
    check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    check(cudaMemcpy(gpu, fill(pinned, size), size, cudaMemcpyDefault));
  }

  /// `queue`, until its data has arrived.
  Way way(const char* name, std::function<void()> queue, bool is_peer = true) const {
    return {name, [this, queue = std::move(queue)] { queue(), check(cudaStreamSynchronize(stream)); },
            is_peer};
  }

  Way by_vendor(const char* name, char* host, std::size_t bytes, bool is_upload, bool is_peer = true) const {
    return way(
        name,
        [=, this] {
          check(cudaMemcpyAsync(is_upload ? gpu : host, is_upload ? host : gpu, bytes, cudaMemcpyDefault,
                                stream));
        },
        is_peer);
  }

  /// Clears the destinations, runs the way, and compares them with the sources.
  void verify(const Way& tried, const std::vector<ferry::move::Block>& blocks, bool is_upload) const {
    std::size_t extent = 0;
    const auto on_gpu = [&](const ferry::move::Block& block) {
      return static_cast<std::size_t>(static_cast<const char*>(is_upload ? block.to : block.from) - gpu);
    };
    for (const auto& block : blocks) {
      extent = std::max(extent, on_gpu(block) + block.size);
      if (!is_upload) std::memset(block.to, 0, block.size);
    }
    if (is_upload) check(cudaMemsetAsync(gpu, 0, extent, stream));
    tried.run();
    std::vector<char> found(extent);
    check(cudaMemcpy(found.data(), gpu, extent, cudaMemcpyDefault));
    for (const auto& block : blocks)
      require(std::memcmp(&found[on_gpu(block)], is_upload ? block.from : block.to, block.size) == 0,
              "verifying");
  }

  std::size_t size;
  char* pageable;
  char* pinned = nullptr;
  char* gpu = nullptr;
  cudaStream_t stream = nullptr;
};

std::string work_text(const std::string& what, bool is_upload) {
  return what + (is_upload ? " up" : " down");
}

double compare_copies(const Buffers& on, char* host, std::size_t size, bool is_upload,
                      bool is_untouched = false) {
  const ferry::move::Block copy{is_upload ? on.gpu : host, is_upload ? host : on.gpu, size};
  std::vector ways{on.way("Ferry", [&] { ferry::move::copy(copy.to, copy.from, size, on.stream); }),
                   on.by_vendor("cudaMemcpy", host, size, is_upload)};
  if (host != on.pinned) ways.push_back(on.by_vendor("pinned", on.pinned, size, is_upload, false));
  on.verify(ways.front(), {copy}, is_upload);
  const std::string kind = host == on.pinned ? "pinned " : (is_untouched ? "untouched " : "pageable ");
  return compare(work_text(kind + size_text(size), is_upload), size, ways, [&] {
    if (is_untouched) madvise(host, size, MADV_DONTNEED);
  });
}

/// Each copy has another source, which no cache holds, as when a model is loaded.
void compare_uncached_uploads(const Buffers& on, std::size_t size) {
  std::size_t offset = 0;
  compare(work_text("uncached " + size_text(size), true), size,
          {on.way("Ferry", [&] { ferry::move::copy(on.gpu, on.pageable + offset, size, on.stream); }),
           {"cudaMemcpy", [&] { on.by_vendor("", on.pageable + offset, size, true).run(); }}},
          [&] { offset = (offset + size) % on.size; });
}

/// The blocks lie in random order in every other slot, on both sides.
double compare_blocks(const Buffers& on, char* host, std::size_t count, std::size_t size, bool is_upload) {
  std::vector<std::size_t> slots(count);
  std::iota(slots.begin(), slots.end(), 0);
  std::ranges::shuffle(slots, std::minstd_rand(1));  // NOLINT(bugprone-random-generator-seed)
  std::vector<ferry::move::Block> blocks;
  std::vector<void*> to;
  std::vector<const void*> from;
  for (std::size_t i = 0; i < count; ++i) {
    char* const on_host = host + (2 * slots[i] * size);
    char* const on_gpu = on.gpu + (2 * slots[count - 1 - i] * size);
    blocks.push_back({to.emplace_back(is_upload ? on_gpu : on_host),
                      from.emplace_back(is_upload ? on_host : on_gpu), size});
  }
  const std::vector sizes(count, size);
  const auto move = is_upload ? ferry_move_gather : ferry_move_scatter;
  std::vector ways{
      on.way("Ferry", [&] { ferry::move::check(move(blocks.data(), count, 0, on.stream)); }),
      on.way("batch",
             [&] {
               check(ferry::gpu_shim::copy_batch(to.data(), from.data(), sizes.data(), count, on.stream));
             }),
      on.way("loop",
             [&] {
               for (std::size_t i = 0; i < count; ++i)
                 check(cudaMemcpyAsync(to[i], from[i], size, cudaMemcpyDefault, on.stream));
             }),
      on.by_vendor("one pinned copy", on.pinned, count * size, is_upload, false)};
  on.verify(ways.front(), blocks, is_upload);
  if (host == on.pinned) {
    auto* const list = reinterpret_cast<ferry::move::Block*>(on.gpu + on.size) - count;
    check(cudaMemcpyAsync(list, blocks.data(), count * sizeof *list, cudaMemcpyDefault, on.stream));
    ways.push_back(on.way(
        "list on GPU", [=, &on] { ferry::move::check(move(list, count, FERRY_MOVE_PINNED, on.stream)); },
        false));
    on.verify(ways.back(), blocks, is_upload);
  }
  return compare(work_text(std::to_string(count) + (host == on.pinned ? " pinned" : " pageable") + " of " +
                               size_text(size),
                           is_upload),
                 count * size, ways);
}

void compare_large_copies() {
  const Buffers on(gibibyte);
  for (const std::size_t size : {gibibyte, 64 * mebibyte, 4 * mebibyte}) {
    for (const bool is_upload : {true, false}) compare_copies(on, on.pageable, size, is_upload);
  }
  compare_uncached_uploads(on, 4 * mebibyte);
  for (const std::size_t size : {256 * mebibyte, 32 * mebibyte})
    compare_copies(on, on.pageable, size, false, true);
}

void compare_lists() {
  const Buffers on(gibibyte);
  for (const auto& [count, size] : {std::pair<std::size_t, std::size_t>(4096, 4096),
                                    {4096, 512},
                                    {4096, 32768},
                                    {256, 131072},
                                    {64, 524288}}) {
    for (const bool is_upload : {true, false}) compare_blocks(on, on.pinned, count, size, is_upload);
  }
}

void compare_any_size(bool with_pinned) {
  const Buffers on(256 * mebibyte);
  double worst = 1e9;
  for (const bool is_upload : {true, false}) {
    for (char* const host : {on.pageable, on.pinned}) {
      if (host == on.pinned && !with_pinned) continue;
      for (std::size_t size = 4; size <= 64 * mebibyte;
           size *= size < 256 * kibibyte || host == on.pinned ? 16 : 2)
        worst = std::min(worst, compare_copies(on, host, size, is_upload));
      for (const std::size_t count : {2U, 4U, 16U, 1024U}) {
        for (std::size_t size = 4; count * size <= 64 * mebibyte; size *= size < 16 * kibibyte ? 64 : 4)
          worst = std::min(worst, compare_blocks(on, host, count, size, is_upload));
      }
    }
  }
  std::printf("the lowest ratio to the vendor's best call: %.2fx\n", worst);
}

void compare_files(const std::string& folder) {
  const Buffers on(4 * gibibyte);
  std::string name = folder + "/move-speed-XXXXXX";
  const int file = mkstemp(name.data());
  const int direct = open(name.c_str(), O_RDONLY | O_DIRECT);
  require(file >= 0 && unlink(name.c_str()) == 0, "making a file");
  const std::vector<ferry::move::Range> whole{{on.gpu, 0, on.size}};
  ferry::move::write(file, whole, on.stream);
  const auto by_mapping = [&] {
    auto* const mapped = static_cast<char*>(mmap(nullptr, on.size, PROT_READ, MAP_PRIVATE, file, 0));
    on.by_vendor("", mapped, on.size, true).run();
    munmap(mapped, on.size);
  };
  const std::vector ways{on.way("Ferry", [&] { ferry::move::read(file, whole, on.stream); }),
                         Way{"mmap and cudaMemcpy", by_mapping},
                         on.by_vendor("pinned", on.pinned, on.size, true, false)};
  on.verify(ways.front(), {{on.gpu, on.pinned, on.size}}, true);
  compare("a cached file of 4G up", on.size, ways);
  if (direct < 0) return;
  constexpr std::size_t part = 512 * mebibyte;
  const auto by_pread = [&] {
    require(pread(direct, on.pinned, part, 0) == static_cast<ssize_t>(part), "pread");
    on.by_vendor("", on.pinned, part, true).run();
  };
  const std::vector<ferry::move::Range> first{{on.gpu, 0, part}};
  compare("512M of it directly", part,
          {on.way("Ferry", [&] { ferry::move::read(direct, first, on.stream); }),
           {"pread and cudaMemcpy", by_pread}});
}

/// A program with the static runtime, which takes turns as those of workloads.py do.
void run_program(std::size_t size, int rounds) {
  const Buffers on(std::max(size, mebibyte));
  const auto await_turn = [] { std::fflush(stdout), std::getchar(); };
  std::puts("ready");
  await_turn();
  const double start = seconds_on();
  for (int round = 0; round < rounds; ++round) {
    check(cudaMemcpy(on.gpu, on.pageable, size, cudaMemcpyHostToDevice));
    on.pageable[size / 2] = 0;
    check(cudaMemcpy(on.pageable, on.gpu, size, cudaMemcpyDeviceToHost));
  }
  std::printf("%f\n", seconds_on() - start);
  await_turn();
  std::puts(std::memcmp(on.pageable, on.pinned, size) == 0 ? "same" : "changed");
}

}  // namespace
}  // namespace speed

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape): that ends it with the message.
  using namespace speed;
  const std::string what = argc > 1 ? argv[1] : "";
  const std::string folder = argc > 2 ? argv[2] : ".";
  const std::pair<std::string, std::function<void()>> parts[] = {
      {"large", compare_large_copies},
      {"blocks", compare_lists},
      {"any", [] { compare_any_size(true); }},
      {"pageable", [] { compare_any_size(false); }},
      {"file", [&] { compare_files(folder); }},
      {"host", [&] { compare_on_host(folder); }},
      {"large-program", [] { run_program(48 * mebibyte, 50); }},
      {"small-program", [] { run_program(4096, 50'000); }}};
  for (const auto& [name, run] : parts) {
    if (name == what) return run(), 0;
  }
  std::fputs("usage: move_speed large | blocks | any | pageable | file FOLDER | host FOLDER\n", stderr);
  return 2;
}

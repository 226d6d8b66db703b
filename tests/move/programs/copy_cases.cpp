// What must hold for a copy, whether the driver, boost or the library makes it.
#include <fcntl.h>
#include <glob.h>
#include <semaphore.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <thread>

#include "cuda.hpp"

namespace cases {
namespace {

void round_trip(std::uint64_t seed, CUstream stream = nullptr, unsigned char* gpu = allocate_on_gpu()) {
  const Bytes sent = random_bytes(seed);
  Bytes back(buffer_size);
  expect(copy(gpu, sent.data(), buffer_size, stream) == 0 &&
         copy(back.data(), gpu, buffer_size, stream) == 0);
  CU(cuStreamSynchronize, stream);
  expect(back == sent);
}

/// A function on the host writes it late, on the copy's stream or on one that this follows.
void source_written_by_earlier_work() {
  static Bytes source(buffer_size);
  static std::uint64_t seed = 1;
  unsigned char* const gpu = allocate_on_gpu();
  round_trip(1);
  const auto copy_after = [&](CUstream writer, bool is_per_thread) {
    const auto write_late = [](void*) {
      usleep(20'000);
      Dice{seed}.fill(source.data(), buffer_size);
    };
    const Bytes expected = random_bytes(++seed);
    CU(cuLaunchHostFunc, writer, write_late, nullptr);
    const auto call =
        reinterpret_cast<decltype(&cuMemcpyHtoD)>(find_by_version("cuMemcpyHtoD", is_per_thread));
    expect((uses_library
                ? copy(gpu, source.data(), buffer_size, is_per_thread ? CU_STREAM_PER_THREAD : nullptr)
                : int{call(address(gpu), source.data(), buffer_size)}) == 0);
    expect(gpu_holds(gpu, expected));
  };
  copy_after(nullptr, false);
  copy_after(CU_STREAM_PER_THREAD, true);
  copy_after(make_stream(0), false);
  // NVIDIA's driver does not make its own copy wait for that one.
  if (is_stand_in()) copy_after(nullptr, true);
}

void mistakes() {
  unsigned char* const gpu = allocate_on_gpu();
  Bytes host = random_bytes(1, 8 * buffer_size);
  const Bytes before = random_bytes(2);
  expect(copy(gpu, before.data(), buffer_size) == 0);
  for (const int error : {copy(gpu, host.data(), host.size()), copy(host.data(), gpu, host.size()),
                          copy(gpu, nullptr, buffer_size), copy(nullptr, gpu, buffer_size)}) {
    expect(error != 0);
    std::printf("%d\n", error);
  }
  expect(gpu_holds(gpu, before) && host == random_bytes(1, host.size()));
  // The library finds the GPU, as the runtime would.
  std::thread([&] { std::printf("%d\n", copy(gpu, before.data(), buffer_size)); }).join();
  expect(copy(gpu, nullptr, 0) == 0);
}

void kernel_that_faults() {
  unsigned char* const gpu = allocate_on_gpu();
  Bytes host(buffer_size);
  round_trip(1);
  launch_mix(load_mix(), nullptr, 1, 0, nullptr);
  for (const int error : {copy(host.data(), gpu, buffer_size), copy(gpu, host.data(), buffer_size)})
    expect(error == (uses_library ? int{FERRY_MOVE_GPU_ERROR} : int{CUDA_ERROR_ILLEGAL_ADDRESS}));
}

/// None of this is staged.
void other_memories() {
  unsigned char* const gpu = allocate_on_gpu();
  CUdeviceptr managed = 0;
  CU(cuMemAllocManaged, &managed, buffer_size, CU_MEM_ATTACH_GLOBAL);
  round_trip(1, nullptr, reinterpret_cast<unsigned char*>(managed));
  void* const registered =
      mmap(nullptr, buffer_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  CU(cuMemHostRegister, registered, buffer_size, 0);
  for (void* const host : {registered, static_cast<void*>(allocate_pinned())}) {
    Dice{address(host)}.fill(static_cast<unsigned char*>(host), buffer_size);
    expect(copy(gpu, host, buffer_size) == 0 && gpu_holds(gpu, random_bytes(address(host))));
  }
}

/// The graph reads the source when it runs. Meanwhile, copies on another stream leave the capture whole.
void capture() {
  unsigned char* const gpu = allocate_on_gpu();
  unsigned char* const other_gpu = allocate_on_gpu();
  Bytes source = random_bytes(1);
  CUstream captured = make_stream();
  CUstream other = make_stream();
  CUgraph graph = nullptr;
  CUgraphExec executable = nullptr;
  CU(cuStreamBeginCapture, captured, CU_STREAM_CAPTURE_MODE_GLOBAL);
  expect(copy(gpu, source.data(), buffer_size, captured) == 0);
  expect(copy(other_gpu, source.data(), buffer_size, other) == 0);
  CU(cuStreamEndCapture, captured, &graph);
  CU(cuGraphInstantiateWithFlags, &executable, graph, 0);
  expect(gpu_holds(other_gpu, source));
  Dice{2}.fill(source.data(), buffer_size);
  CU(cuGraphLaunch, executable, captured);
  expect(gpu_holds(gpu, source));

  CUstream blocking = make_stream(0);
  CU(cuStreamBeginCapture, blocking, CU_STREAM_CAPTURE_MODE_GLOBAL);
  std::printf("%d\n", copy(gpu, source.data(), buffer_size, nullptr));
  std::printf("%d\n", DRIVER(cuStreamEndCapture)(blocking, &graph));
}

void forks() {
  unsigned char* const gpu = allocate_on_gpu();
  const Bytes host = random_bytes(1);
  round_trip(1);
  const pid_t child = fork();
  if (child == 0) _exit(uses_library && copy(gpu, host.data(), buffer_size) == 0 ? 1 : 0);
  int status = -1;
  expect(waitpid(child, &status, 0) == child && status == 0);
  round_trip(2);
}

int count_threads_of_mover() {
  glob_t names{};
  glob("/proc/self/task/*/comm", 0, nullptr, &names);
  int count = 0;
  for (std::size_t i = 0; i < names.gl_pathc; ++i) {
    std::string name(16, ' ');
    const int file = open(names.gl_pathv[i], O_RDONLY);
    if (read(file, name.data(), name.size()) > 0 && name.starts_with("ferry-move")) ++count;
    close(file);
  }
  globfree(&names);
  return count;
}

/// What belonged to the old context is not used again, and its threads end.
void resets() {
  round_trip(0);
  const int threads = count_threads_of_mover();
  for (std::uint64_t round = 1; round < 4; ++round) {
    CU(cuDevicePrimaryCtxReset, 0);
    enter_gpu();
    round_trip(round);
  }
  expect(count_threads_of_mover() <= 2 * threads);
}

void exit_during_copies() {
  static sem_t has_copied;
  sem_init(&has_copied, 0, 0);
  for (int thread = 0; thread < 2; ++thread) {
    std::thread([] {
      enter_gpu();
      unsigned char* const gpu = allocate_on_gpu();
      for (Bytes host(buffer_size);; sem_post(&has_copied)) {
        copy(gpu, host.data(), buffer_size);
        copy(host.data(), gpu, buffer_size);
      }
    }).detach();
  }
  for (int copies = 0; copies < 5; ++copies) sem_wait(&has_copied);
}

/// Its pages are not in the cache, and the destination's were never touched.
void mapped_file() {
  std::string name = "move-XXXXXX";
  const int file = mkstemp(name.data());
  if (file < 0) return expect(false);
  const Bytes content = random_bytes(1);
  unlink(name.c_str());
  expect(write(file, content.data(), buffer_size) == static_cast<ssize_t>(buffer_size) &&
         fdatasync(file) == 0);
  posix_fadvise(file, 0, 0, POSIX_FADV_DONTNEED);
  const void* const mapped = mmap(nullptr, buffer_size, PROT_READ, MAP_PRIVATE, file, 0);
  void* const fresh = mmap(nullptr, buffer_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  unsigned char* const gpu = allocate_on_gpu();
  expect(copy(gpu, mapped, buffer_size) == 0 && copy(fresh, gpu, buffer_size) == 0);
  CU(cuCtxSynchronize);
  expect(std::memcmp(fresh, content.data(), buffer_size) == 0);
}

/// One stream's copy waits for what another's must first bring about.
void stream_that_is_held_up() {
  CUstream held = make_stream();
  CUstream free = make_stream();
  unsigned char* const gpu = allocate_on_gpu();
  unsigned char* const held_gpu = allocate_on_gpu();
  round_trip(1, free, gpu);
  Hold hold(held);
  std::thread waiting([=] {
    enter_gpu();
    round_trip(2, held, held_gpu);
  });
  usleep(30'000);
  round_trip(3, free, gpu);
  // A real driver does not promise this for its own copies.
  expect(hold.release() || !(uses_library || is_stand_in()));
  waiting.join();
}

/// As a loader of weights does, with tensors of very different sizes.
void threads_on_one_stream() {
  std::vector<std::jthread> threads;
  for (const std::size_t size : {buffer_size, buffer_size / 9, buffer_size / 10, buffer_size / 11}) {
    threads.emplace_back([size] {
      enter_gpu();
      unsigned char* const gpu = allocate_on_gpu();
      const Bytes host = random_bytes(size, size);
      for (int round = 0; round < 10; ++round) expect(copy(gpu, host.data(), size) == 0);
      expect(gpu_holds(gpu, host));
    });
  }
}

/// Unlike the legacy stream, a thread's own does not wait for the blocking ones.
void per_thread_stream() {
  unsigned char* const gpu = allocate_on_gpu();
  const Bytes host = random_bytes(1);
  round_trip(2);
  Hold hold(make_stream(0));
  const auto call = reinterpret_cast<decltype(&cuMemcpyHtoD)>(find_by_version("cuMemcpyHtoD", true));
  expect((uses_library ? copy(gpu, host.data(), buffer_size, CU_STREAM_PER_THREAD)
                       : int{call(address(gpu), host.data(), buffer_size)}) == 0);
  expect(hold.release() && gpu_holds(gpu, host));
}

/// A signal that the program blocks stays pending, though the mover's threads are older than that.
void signal_mask() {
  const auto block = [](int how) {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGUSR1);
    pthread_sigmask(how, &signals, nullptr);
    return signals;
  };
  unsigned char* const gpu = allocate_on_gpu();
  block(SIG_BLOCK);
  launch_mix(load_mix(), gpu, 1, 0, nullptr);  // The stand-in's stream is a thread too.
  block(SIG_UNBLOCK);
  round_trip(1, nullptr, gpu);
  const sigset_t signals = block(SIG_BLOCK);
  kill(getpid(), SIGUSR1);
  usleep(5'000);
  int taken = 0;
  expect(sigwait(&signals, &taken) == 0 && taken == SIGUSR1);
}

/// The program handles the faults of its own memory, and is slow about it on the mover's thread. So it is as
/// if that had lost its core, and the next copy should do without it.
void thread_that_stalls() {
  static void* const source = mmap(nullptr, buffer_size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  static std::atomic<bool> is_open = false;
  std::signal(SIGSEGV, [](int) {
    // NOLINTBEGIN(bugprone-signal-handler)
    if (gettid() != getpid()) {
      mprotect(source, buffer_size, PROT_READ);
      is_open = true;
      usleep(200'000);
    }
    while (!is_open) usleep(100);
    // NOLINTEND(bugprone-signal-handler)
  });
  unsigned char* const gpu = allocate_on_gpu();
  expect(copy(gpu, source, buffer_size) == 0 && copy(gpu, source, buffer_size) == 0);
  expect(gpu_holds(gpu, Bytes(buffer_size)));
}

/// With each GPU current in turn, and the memory and the stream of each.
void several_gpus() {
  int count = 0;
  CU(cuDeviceGetCount, &count);
  const int last = count - 1;
  for (const int owner : {0, last}) {
    enter_gpu(owner);
    unsigned char* const gpu = allocate_on_gpu();
    CUstream stream = make_stream();
    for (const int current : {0, last}) {
      enter_gpu(current);
      round_trip(1, stream, gpu);
      round_trip(2, nullptr, gpu);
      CUdevice after = -1;
      CU(cuCtxGetDevice, &after);
      expect(after == current);
    }
  }
}

void no_pinned_memory() {
  fail_calls("cuMemHostRegister", 0, 1000);
  round_trip(1);
  round_trip(2);
  expect(count_calls("cuMemHostRegister") <= 1);
}

/// Boost then makes the program's own call, while the library reports it. Either can go on.
void call_that_fails_midway() {
  unsigned char* const gpu = allocate_on_gpu();
  std::uint64_t seed = 0;
  for (const char* const name : {"cuEventCreate", "cuEventRecord", "cuEventQuery", "cuStreamSynchronize"}) {
    for (const int passing : {0, 3}) {
      const Bytes sent = random_bytes(++seed);
      Bytes back(buffer_size);
      for (const bool is_upload : {true, false}) {
        const auto attempt = [&] {
          return is_upload ? copy(gpu, sent.data(), buffer_size) : copy(back.data(), gpu, buffer_size);
        };
        fail_calls(name, passing, 1);
        const int error = attempt();
        fail_calls(name, 0, 0);
        expect(error == 0 || (uses_library && error == FERRY_MOVE_GPU_ERROR && attempt() == 0));
      }
      CU(cuCtxSynchronize);
      expect(back == sent);
    }
  }
}

/// Prints the library that each function lies in.
void versions() {
  const auto print_home = [](const void* function) {
    Dl_info place{};
    const bool is_boosts = function != nullptr && dladdr(function, &place) != 0 &&
                           std::strstr(place.dli_fname, "libferry_boost") != nullptr;
    std::printf("%s ", is_boosts ? "boost" : "driver");
  };
  for (const int version : {2000, 3020, 12000, 99000})
    print_home(find_by_version("cuMemcpyHtoD", false, version));
  print_home(find_by_version("cuMemAlloc"));
  print_home(find("cuMemcpyHtoD"));
  print_home(find("cuMemcpyHtoD_v2"));
}

}  // namespace

std::vector<Case> copy_cases() {
  return {{"round_trip", [] { round_trip(1); }},
          {"source_written_by_earlier_work", source_written_by_earlier_work},
          {"mistakes", mistakes},
          {"kernel_that_faults", kernel_that_faults},
          {"other_memories", other_memories},
          {"capture", capture},
          {"forks", forks},
          {"resets", resets},
          {"exit_during_copies", exit_during_copies},
          {"mapped_file", mapped_file},
          {"stream_that_is_held_up", stream_that_is_held_up},
          {"threads_on_one_stream", threads_on_one_stream},
          {"per_thread_stream", per_thread_stream},
          {"signal_mask", signal_mask},
          {"thread_that_stalls", thread_that_stalls},
          {"several_gpus", several_gpus},
          {"no_pinned_memory", no_pinned_memory},
          {"call_that_fails_midway", call_that_fails_midway},
          {"versions", versions}};
}

}  // namespace cases

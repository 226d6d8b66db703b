// call_cost CALLS: answers each word on standard input with a figure. For `copy` and `launch` that is the
// microseconds of one in a row of CALLS, and for `memory` the process's greatest resident MiB.
#include <cuda_runtime.h>
#include <sys/resource.h>

#include <chrono>
#include <iostream>
#include <string>

namespace {

__global__ void empty() {}

template <typename Call>
double microseconds_each(int calls, Call call) {
  const auto start = std::chrono::steady_clock::now();
  for (int i = 0; i < calls; ++i) call();
  cudaDeviceSynchronize();
  return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count() / calls;
}

double resident_mebibytes() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return static_cast<double>(usage.ru_maxrss) / 1024;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  const int calls = std::stoi(argv[1]);
  void* host = nullptr;
  void* device = nullptr;
  cudaStream_t stream = nullptr;
  cudaMallocHost(&host, 64);
  cudaMalloc(&device, 64);
  cudaStreamCreate(&stream);
  const auto copy = [&] { cudaMemcpyAsync(device, host, 64, cudaMemcpyHostToDevice, stream); };
  const auto launch = [&] { empty<<<1, 1, 0, stream>>>(); };
  for (std::string request; std::cin >> request;) {
    const double figure = request == "copy"     ? microseconds_each(calls, copy)
                          : request == "launch" ? microseconds_each(calls, launch)
                                                : resident_mebibytes();
    if (cudaGetLastError() != cudaSuccess) return 1;
    std::cout << figure << '\n' << std::flush;
  }
}

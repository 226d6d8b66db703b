// Calls of every kind, for the tests on a GPU. They find each by the word in the comment at its line's end.
#include <cuda.h>
#include <cuda_profiler_api.h>
#include <cuda_runtime.h>
#include <dlfcn.h>
#include <nvtx3/nvToolsExt.h>
#include <thrust/device_vector.h>
#include <unistd.h>

#include <csignal>
#include <map>
#include <string>
#include <thread>
#include <vector>

namespace {

constexpr std::size_t size = 1 << 20;
__device__ char table[4096];

template <typename Number>
__global__ void add_one(Number* numbers) {
  numbers[(blockIdx.x * blockDim.x) + threadIdx.x] += 1;
}

__global__ void spin(long long cycles) {
  for (const long long start = clock64(); clock64() - start < cycles;) {
  }
}

template <typename Function>
Function* from_driver(const char* name) {
  // The runtime has no call for this that both CUDA 12.0 and 13 take.
  void* const look_up = dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuGetProcAddress_v2");
  void* function = nullptr;
  reinterpret_cast<decltype(&cuGetProcAddress)>(look_up)(name, &function, 12000, CU_GET_PROC_ADDRESS_DEFAULT,
                                                         nullptr);
  return reinterpret_cast<Function*>(function);
}

char* device = nullptr;
char* pinned = nullptr;

void copies() {
  std::vector<char> pageable(size);
  for (int i = 0; i < 3; ++i) cudaMemcpy(device, pageable.data(), size, cudaMemcpyDefault);  // upload
  cudaMemcpyAsync(pinned, device, 1000, cudaMemcpyDeviceToHost);                             // download
  cudaMemcpy2D(device, 64, device + 4096, 128, 48, 10, cudaMemcpyDeviceToDevice);            // rectangle
  cudaMemcpyToSymbol(table, pinned, sizeof table);                                           // symbol
  cudaMemset(device, 0, 777);                                                                // memset
  thrust::device_vector<char> vector(pageable.begin(), pageable.end());                      // thrust
  cudaArray_t array = nullptr;
  const cudaChannelFormatDesc format = cudaCreateChannelDesc<float2>();
  cudaMalloc3DArray(&array, &format, {8, 4, 2});  // array
  cudaMemcpy3DParms box{};                        // nvcc 12.0 silently drops designated initialisers.
  box.srcPtr = {pinned, 64, 8, 4};
  box.dstArray = array;
  box.extent = {8, 4, 2};
  box.kind = cudaMemcpyDefault;
  cudaMemcpy3D(&box);                                            // box
  cudaHostRegister(pageable.data(), size, 0);                    // register
  cudaMemcpy(device, pageable.data(), size, cudaMemcpyDefault);  // registered
  cudaHostUnregister(pageable.data());
  spin<<<1, 1>>>(100'000'000);                               // spin
  cudaMemcpy(pinned, device, size, cudaMemcpyDeviceToHost);  // behind
  std::thread([] {
    add_one<<<1, 32>>>(device);  // thread
  }).join();
}

void driver() {
  const auto address = reinterpret_cast<CUdeviceptr>(device);
  from_driver<decltype(cuMemcpyHtoD)>("cuMemcpyHtoD")(address, pinned, 512);  // driver_copy
  from_driver<decltype(cuMemsetD32)>("cuMemsetD32")(address, 0, 100);         // driver_memset
  CUmodule module = nullptr;
  const char* code = ".version 7.0\n.target sm_75\n.address_size 64\n.entry k() { ret; }\n";
  from_driver<decltype(cuModuleLoadData)>("cuModuleLoadData")(&module, code);  // module
}

void batch() {
#if CUDART_VERSION >= 12080
  cudaStream_t stream = nullptr;
  cudaStreamCreate(&stream);
  void* to[] = {device, device + 4096};
  void* from[] = {pinned, pinned + 4096};
  std::size_t sizes[] = {1000, 2000};
  cudaMemcpyAttributes attributes{};
  attributes.srcAccessOrder = cudaMemcpySrcAccessOrderStream;
  std::size_t first = 0;
#if CUDART_VERSION >= 13000
  cudaMemcpyBatchAsync(to, from, sizes, 2, &attributes, &first, 1, stream);
#else
  std::size_t failed = 0;
  cudaMemcpyBatchAsync(to, from, sizes, 2, &attributes, &first, 1, &failed, stream);
#endif
#endif
}

void graph() {
  cudaStream_t stream = nullptr;
  cudaGraph_t captured = nullptr;
  cudaGraphExec_t ready = nullptr;
  cudaStreamCreate(&stream);
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  cudaMemcpyAsync(device, pinned, size, cudaMemcpyHostToDevice, stream);  // captured
  add_one<<<1, 32, 0, stream>>>(device);
  cudaStreamEndCapture(stream, &captured);
  cudaGraphInstantiate(&ready, captured);
  for (int i = 0; i < 5; ++i) cudaGraphLaunch(ready, stream);  // replay
}

void managed() {
  char* shared = nullptr;
  cudaMallocManaged(&shared, 4 * size);  // managed
  for (int i = 0; i < 3; ++i) {
    std::fill_n(shared, 4 * size, 1);
    add_one<<<4 * size / 256, 256>>>(shared);
    cudaDeviceSynchronize();
  }
}

void parts() {
  add_one<<<1, 32>>>(device);
  nvtxRangePushA("part");
  add_one<<<1, 32>>>(device);  // in_range
  nvtxRangePop();
  std::this_thread::sleep_for(std::chrono::milliseconds(1300));
  cudaProfilerStart();
  add_one<<<1, 32>>>(device);  // profiled
  cudaProfilerStop();
  add_one<<<1, 32>>>(device);
}

void killed() {
  add_one<<<1, 32>>>(device);  // before_kill
  std::thread([] {
    std::this_thread::sleep_for(std::chrono::milliseconds(700));
    kill(getpid(), SIGKILL);
  }).detach();
  std::this_thread::sleep_for(std::chrono::milliseconds(400));
  spin<<<1, 1>>>(2'000'000'000);
  cudaDeviceSynchronize();  // at_kill
}

void reset() {
  add_one<<<1, 32>>>(device);  // before_reset
  cudaDeviceSynchronize();
  cudaDeviceReset();
  spin<<<1, 1>>>(1);  // after_reset
}

}  // namespace

int main(int argc, char** argv) {
  if (cudaMalloc(&device, size) != cudaSuccess) return 77;  // malloc
  cudaMallocHost(&pinned, size);                            // pin
  const std::map<std::string, void (*)()> scenes{{"copies", copies},   {"driver", driver}, {"graph", graph},
                                                 {"managed", managed}, {"parts", parts},   {"killed", killed},
                                                 {"reset", reset},     {"batch", batch}};
  for (int i = 1; i < argc; ++i) scenes.at(argv[i])();
  cudaDeviceSynchronize();
  return cudaGetLastError();
}

#include "move/driver.hpp"

#include <dlfcn.h>
#include <pthread.h>

#include <array>
#include <vector>

// FERRY_CALL(cuda, hip) is the vendor's function, and FERRY_NAME(cuda, hip) any other of its names.
#ifdef FERRY_HIP
#include <hip/hip_runtime_api.h>
#define FERRY_NAME(cuda, hip) hip
#define FERRY_CALL(cuda, hip) hip
#else
#include <cuda.h>
#define FERRY_NAME(cuda, hip) cuda
// By the second macro, cuda.h has added the version to the name.
#define FERRY_SYMBOL(versioned) #versioned
#define FERRY_CALL(cuda, hip) required<decltype(cuda), __LINE__>(FERRY_SYMBOL(cuda))
#endif

namespace ferry::mover::driver {
namespace {

using Result = FERRY_NAME(CUresult, hipError_t);
using Address = FERRY_NAME(CUdeviceptr, void*);
using CaptureMode = FERRY_NAME(CUstreamCaptureMode, hipStreamCaptureMode);
constexpr Result success = FERRY_NAME(CUDA_SUCCESS, hipSuccess);

auto stream_of(Stream stream) { return static_cast<FERRY_NAME(CUstream, hipStream_t)>(stream); }
auto event_of(Event event) { return static_cast<FERRY_NAME(CUevent, hipEvent_t)>(event); }
Address on_gpu(const void* pointer) { return FERRY_NAME(address_of(pointer), const_cast<void*>(pointer)); }

/// The null stream, and the handles of the legacy and the per-thread one.
bool is_default(Stream stream) { return address_of(stream) <= 2; }

#ifdef FERRY_HIP

/// For a failure that is no news to the program, whose next `hipGetLastError` would otherwise report it.
bool succeeded(Result result) {
  if (result != success) static_cast<void>(hipGetLastError());
  return result == success;
}

const char* text_of(Result result) { return hipGetErrorString(result); }

#else

bool succeeded(Result result) { return result == success; }

void* find_symbol(const char* symbol) {
  static void* const library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) throw Failure(FERRY_MOVE_NO_DRIVER, "no NVIDIA driver is installed");
  return dlsym(library, symbol);
}

void* require_symbol(const char* symbol) {
  if (void* const function = find_symbol(symbol)) return function;
  throw Failure(FERRY_MOVE_NO_DRIVER, std::string("the NVIDIA driver is too old: it has no ") + symbol);
}

/// Each line that calls the driver looks its function up once.
template <typename Function, int Line>
Function* required(const char* symbol) {
  static void* const function = require_symbol(symbol);
  return reinterpret_cast<Function*>(function);
}

const char* text_of(Result result) {
  const char* text = nullptr;
  FERRY_CALL(cuGetErrorString, )(result, &text);
  return text != nullptr ? text : "unknown error";
}

#endif

void check(Result result, const char* doing) {
  if (result != success) throw Failure(FERRY_MOVE_GPU_ERROR, std::string(doing) + ": " + text_of(result));
}

void exchange_capture_mode(int& mode) {
  auto exchanged = static_cast<CaptureMode>(mode);
  succeeded(FERRY_CALL(cuThreadExchangeStreamCaptureMode, hipThreadExchangeStreamCaptureMode)(&exchanged));
  mode = static_cast<int>(exchanged);
}

int device_holding(const void* address, const void* other_address) {
  const Allocation one = allocation_at(address);
  const Allocation other = allocation_at(other_address);
  // Pinned memory has a device too: the one that was current when it was pinned.
  const int device =
      one.device < 0 || (one.type == MemoryType::pinned && other.device >= 0) ? other.device : one.device;
  if (device < 0)
    throw Failure(FERRY_MOVE_INVALID, "neither address is in a GPU's memory, so no GPU is known");
  return device;
}

bool is_elsewhere(Stream stream, const void* address, const void* other_address, DefaultGpu choice) {
  return !is_of_current_context(stream) ||
         (choice == DefaultGpu::of_memory && is_default(stream) &&
          device_holding(address, other_address) != current_context().device);
}

}  // namespace

#ifdef FERRY_HIP

Allocation allocation_at(const void* address) {
  hipPointerAttribute_t attributes{};
  const Result result = hipPointerGetAttributes(&attributes, address);
  // Before ROCm 6, the call fails for pageable memory.
  if (!succeeded(result)) return {result == hipErrorInvalidValue ? MemoryType::pageable : MemoryType::other};
#if HIP_VERSION_MAJOR >= 6
  const hipMemoryType type = attributes.type;
  if (type == hipMemoryTypeUnregistered) return {MemoryType::pageable};
#else
  const hipMemoryType type = attributes.memoryType;
#endif
  Allocation found{.device = attributes.device};
  void* start = nullptr;
  if (succeeded(hipMemGetAddressRange(&start, &found.size, on_gpu(address)))) found.start = address_of(start);
  if (attributes.isManaged != 0) return found;
  if (type == hipMemoryTypeDevice) found.type = MemoryType::gpu;
  if (type == hipMemoryTypeHost && attributes.devicePointer == address) found.type = MemoryType::pinned;
  return found;
}

bool has_context() { return true; }

Context current_context() {
  int device = 0;
  check(hipGetDevice(&device), "asking for the current GPU");
  return {static_cast<std::uint64_t>(device), device};
}

bool is_of_current_context(Stream stream) {
  return is_default(stream) || hipGetStreamDeviceId(stream_of(stream)) == current_context().device;
}

ContextScope::ContextScope(Stream stream, const void* address, const void* other_address, DefaultGpu choice)
    : has_switched_(is_elsewhere(stream, address, other_address, choice)), device_(current_context().device) {
  if (!has_switched_) return;
  const int device = is_default(stream) ? -1 : hipGetStreamDeviceId(stream_of(stream));
  check(hipSetDevice(device >= 0 ? device : device_holding(address, other_address)), "choosing the GPU");
}

ContextScope::~ContextScope() {
  if (has_switched_) succeeded(hipSetDevice(device_));
}

bool shares_host_memory(int device) {
  int is_integrated = 0;
  succeeded(hipDeviceGetAttribute(&is_integrated, hipDeviceAttributeIntegrated, device));
  return is_integrated != 0;
}

void copy(void* to, const void* from, std::size_t size, Stream stream) {
  check(hipMemcpyAsync(to, from, size, hipMemcpyDefault, stream_of(stream)), "copying");
}

void copy(const Rows& rows, Stream stream) {
  check(hipMemcpy2DAsync(rows.to, rows.to_pitch, rows.from, rows.from_pitch, rows.width, rows.height,
                         hipMemcpyDefault, stream_of(stream)),
        "copying rows");
}

#else

Allocation allocation_at(const void* address) {
  unsigned type = 0;
  unsigned is_managed = 0;
  Address for_kernels = 0;
  Allocation found;
  std::array attributes{CU_POINTER_ATTRIBUTE_MEMORY_TYPE,      CU_POINTER_ATTRIBUTE_IS_MANAGED,
                        CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,   CU_POINTER_ATTRIBUTE_DEVICE_POINTER,
                        CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, CU_POINTER_ATTRIBUTE_RANGE_SIZE};
  std::array<void*, attributes.size()> answers{&type,        &is_managed,  &found.device,
                                               &for_kernels, &found.start, &found.size};
  const auto ask = FERRY_CALL(cuPointerGetAttributes, );
  if (!succeeded(ask(attributes.size(), attributes.data(), answers.data(), on_gpu(address)))) return {};
  if (is_managed != 0) return found;
  if (type == 0) return {MemoryType::pageable};
  if (type == CU_MEMORYTYPE_DEVICE) found.type = MemoryType::gpu;
  if (type == CU_MEMORYTYPE_HOST && for_kernels == on_gpu(address)) found.type = MemoryType::pinned;
  return found;
}

namespace {

/// Of a default stream, that is the current one. Null if there is none.
CUcontext context_of(Stream stream) {
  CUcontext context = nullptr;
  if (is_default(stream)) {
    check(FERRY_CALL(cuCtxGetCurrent, )(&context), "asking for the current GPU");
  } else {
    check(FERRY_CALL(cuStreamGetCtx, )(stream_of(stream), &context), "asking for the stream's GPU");
  }
  return context;
}

}  // namespace

bool has_context() { return context_of(nullptr) != nullptr; }

Context current_context() {
  unsigned long long id = 0;
  CUdevice device = 0;
  check(FERRY_CALL(cuCtxGetId, )(nullptr, &id), "asking for the current context");
  check(FERRY_CALL(cuCtxGetDevice, )(&device), "asking for the current GPU");
  return {id, device};
}

bool is_of_current_context(Stream stream) {
  CUcontext current = context_of(nullptr);
  return current != nullptr && (is_default(stream) || context_of(stream) == current);
}

ContextScope::ContextScope(Stream stream, const void* address, const void* other_address, DefaultGpu choice)
    : has_switched_(is_elsewhere(stream, address, other_address, choice)) {
  if (!has_switched_) return;
  CUcontext context = is_default(stream) ? nullptr : context_of(stream);
  if (context == nullptr) {
    device_ = device_holding(address, other_address);
    check(FERRY_CALL(cuDevicePrimaryCtxRetain, )(&context, device_), "opening the GPU");
  }
  check(FERRY_CALL(cuCtxPushCurrent, )(context), "choosing the GPU");
}

// NOLINTNEXTLINE(bugprone-exception-escape): a driver has these functions if it had the constructor's.
ContextScope::~ContextScope() {
  CUcontext context = nullptr;
  if (has_switched_) FERRY_CALL(cuCtxPopCurrent, )(&context);
  if (device_ >= 0) FERRY_CALL(cuDevicePrimaryCtxRelease, )(device_);
}

bool shares_host_memory(int device) {
  const auto has = [device](CUdevice_attribute attribute) {
    int value = 0;
    return succeeded(FERRY_CALL(cuDeviceGetAttribute, )(&value, attribute, device)) && value != 0;
  };
  return has(CU_DEVICE_ATTRIBUTE_INTEGRATED) ||
         has(CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS_USES_HOST_PAGE_TABLES);
}

void copy(void* to, const void* from, std::size_t size, Stream stream) {
  check(FERRY_CALL(cuMemcpyAsync, )(on_gpu(to), on_gpu(from), size, stream_of(stream)), "copying");
}

void copy(const Rows& rows, Stream stream) {
  CUDA_MEMCPY2D shape{.srcMemoryType = CU_MEMORYTYPE_UNIFIED,
                      .srcHost = rows.from,
                      .srcDevice = on_gpu(rows.from),
                      .srcPitch = rows.from_pitch,
                      .dstMemoryType = CU_MEMORYTYPE_UNIFIED,
                      .dstHost = rows.to,
                      .dstDevice = on_gpu(rows.to),
                      .dstPitch = rows.to_pitch,
                      .WidthInBytes = rows.width,
                      .Height = rows.height};
  // The manual does not say that a unified address may be one that the driver does not know.
  if (allocation_at(rows.from).type == MemoryType::pageable) shape.srcMemoryType = CU_MEMORYTYPE_HOST;
  if (allocation_at(rows.to).type == MemoryType::pageable) shape.dstMemoryType = CU_MEMORYTYPE_HOST;
  check(FERRY_CALL(cuMemcpy2DAsync, )(&shape, stream_of(stream)), "copying rows");
}

#endif

#if !defined(FERRY_HIP) && CUDA_VERSION >= 13000

bool has_batches(Stream stream) {
  static const bool has_call = find_symbol("cuMemcpyBatchAsync_v2") != nullptr;
  return has_call && stream != nullptr && stream != CU_STREAM_LEGACY;
}

void copy_batch(std::span<const Block> blocks, Stream stream) {
  const std::size_t count = blocks.size();
  std::vector<Address> addresses(2 * count);
  std::vector<std::size_t> sizes(count);
  for (std::size_t i = 0; i < count; ++i) {
    addresses[i] = on_gpu(blocks[i].to);
    addresses[count + i] = on_gpu(blocks[i].from);
    sizes[i] = blocks[i].size;
  }
  CUmemcpyAttributes attributes{.srcAccessOrder = CU_MEMCPY_SRC_ACCESS_ORDER_STREAM};
  std::size_t first = 0;
  check(FERRY_CALL(cuMemcpyBatchAsync, )(addresses.data(), &addresses[count], sizes.data(), count,
                                         &attributes, &first, 1, stream_of(stream)),
        "copying blocks");
}

#else

bool has_batches(Stream /*stream*/) { return false; }

void copy_batch(std::span<const Block> blocks, Stream stream) {
  for (const Block& block : blocks) copy(block.to, block.from, block.size, stream);
}

#endif

Undisturbed::Undisturbed()
    : capture_mode_(FERRY_NAME(CU_STREAM_CAPTURE_MODE_RELAXED, hipStreamCaptureModeRelaxed)) {
  exchange_capture_mode(capture_mode_);
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state_);
}

// NOLINTNEXTLINE(bugprone-exception-escape): the constructor has found the function.
Undisturbed::~Undisturbed() {
  pthread_setcancelstate(cancel_state_, nullptr);
  exchange_capture_mode(capture_mode_);
}

bool is_per_thread(Stream stream) { return address_of(stream) == 2; }

bool is_capturing(Stream stream) {
  constexpr auto none = FERRY_NAME(CU_STREAM_CAPTURE_STATUS_NONE, hipStreamCaptureStatusNone);
  auto status = none;
  return !succeeded(FERRY_CALL(cuStreamIsCapturing, hipStreamIsCapturing)(stream_of(stream), &status)) ||
         status != none;
}

std::string pci_address(int device) {
  std::array<char, 32> text{};
  succeeded(FERRY_CALL(cuDeviceGetPCIBusId, hipDeviceGetPCIBusId)(text.data(), text.size() - 1, device));
  for (char& letter : text) {
    if (letter >= 'A' && letter <= 'F') letter += 'a' - 'A';
  }
  return text.data();
}

bool pin(void* memory, std::size_t size) {
  constexpr unsigned flags = FERRY_NAME(CU_MEMHOSTREGISTER_PORTABLE | CU_MEMHOSTREGISTER_DEVICEMAP,
                                        hipHostRegisterPortable | hipHostRegisterMapped);
  return succeeded(FERRY_CALL(cuMemHostRegister, hipHostRegister)(memory, size, flags));
}

void synchronize(Stream stream) {
  check(FERRY_CALL(cuStreamSynchronize, hipStreamSynchronize)(stream_of(stream)), "waiting for the stream");
}

Event make_event() {
  constexpr unsigned flags = FERRY_NAME(CU_EVENT_DISABLE_TIMING, hipEventDisableTiming);
  auto event = event_of(nullptr);
  check(FERRY_CALL(cuEventCreate, hipEventCreateWithFlags)(&event, flags), "making an event");
  return event;
}

void destroy(Event event) { succeeded(FERRY_CALL(cuEventDestroy, hipEventDestroy)(event_of(event))); }

void record(Event event, Stream stream) {
  check(FERRY_CALL(cuEventRecord, hipEventRecord)(event_of(event), stream_of(stream)), "recording an event");
}

bool has_passed(Event event) {
  const Result result = FERRY_CALL(cuEventQuery, hipEventQuery)(event_of(event));
  if (result == FERRY_NAME(CUDA_ERROR_NOT_READY, hipErrorNotReady)) return succeeded(result);
  check(result, "waiting for a copy");
  return true;
}

void* load_kernel(const void* image, const char* name) {
  FERRY_NAME(CUmodule, hipModule_t) module = nullptr;
  FERRY_NAME(CUfunction, hipFunction_t) kernel = nullptr;
  if (!succeeded(FERRY_CALL(cuModuleLoadData, hipModuleLoadData)(&module, image))) return nullptr;
  return succeeded(FERRY_CALL(cuModuleGetFunction, hipModuleGetFunction)(&kernel, module, name)) ? kernel
                                                                                                 : nullptr;
}

void launch(void* kernel, unsigned blocks, unsigned threads, void* argument, Stream stream) {
  auto* const function = static_cast<FERRY_NAME(CUfunction, hipFunction_t)>(kernel);
  const auto call = FERRY_CALL(cuLaunchKernel, hipModuleLaunchKernel);
  check(call(function, blocks, 1, 1, threads, 1, 1, 0, stream_of(stream), &argument, nullptr),
        "launching the mover's kernel");
}

}  // namespace ferry::mover::driver

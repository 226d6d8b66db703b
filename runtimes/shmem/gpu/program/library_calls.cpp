// The runtime's calls for code that is loaded at run time. In a file of their own, they do not keep a program
// from linking with a CUDA that is too old to have them.
#include "shmem/gpu/program/wrapping.hpp"

#if !defined(FERRY_HIP) && CUDART_VERSION >= 12080
// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
namespace ferry::shmem::gpu {

FERRY_WAITS_FOR_ALL(cudaLibraryLoadData)
FERRY_WAITS_FOR_ALL(cudaLibraryLoadFromFile)
FERRY_WAITS_FOR_ALL(cudaLibraryUnload)

}  // namespace ferry::shmem::gpu
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)
#endif

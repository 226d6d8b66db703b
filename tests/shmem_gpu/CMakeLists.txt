if(FERRY_GPU_VENDOR STREQUAL none)
  return()
endif()
set(folder ${PROJECT_BINARY_DIR}/libexec/tests)
# It includes the other cases, as the headers take longer to compile than most of those.
set(cases ${CMAKE_CURRENT_SOURCE_DIR}/programs/scenarios.cu)

ferry_shmem_gpu_program(shmem_gpu_cases ${folder})
list(APPEND FERRY_GPU_INCLUDES -I${PROJECT_SOURCE_DIR}/tests)
target_include_directories(shmem_gpu_cases PRIVATE ..)
ferry_gpu_sources(shmem_gpu_cases ${cases})
target_link_libraries(shmem_gpu_cases PRIVATE ferry_shmem_gpu)

ferry_test(shmem_gpu ferry_features ferry_shmem_gpu_headers)
add_dependencies(test_shmem_gpu ferry oshrun shmem_gpu_cases)
# An emulated kernel that gets no core stops polling, which ends its wait.
ferry_test_alone(shmem_gpu.On/Mistakes.ThatHangAreReportedWithNoVariableSetAndOnCtrlC/emulated_auto)
if(NOT FERRY_GPU_VENDOR STREQUAL cuda)
  return()
endif()
add_dependencies(test_shmem_gpu oshnvcc)

# The same programs and the same library, over a CUDA runtime that runs kernels on the processor.
find_package(Boost CONFIG REQUIRED COMPONENTS context)
add_library(cuda_emulator SHARED emulator/blocks.cpp emulator/device.cpp emulator/streams.cpp)
target_include_directories(cuda_emulator PUBLIC ..)
target_link_libraries(cuda_emulator PUBLIC ferry_shmem_gpu_headers PRIVATE Boost::context Threads::Threads)
set_target_properties(cuda_emulator PROPERTIES UNITY_BUILD OFF)
ferry_strict(cuda_emulator)

add_executable(count-gpus_emulated ${PROJECT_SOURCE_DIR}/runtimes/shmem/gpu/tools/count_gpus.cpp)
target_link_libraries(count-gpus_emulated PRIVATE cuda_emulator)
set_target_properties(count-gpus_emulated PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${folder})
add_dependencies(test_shmem_gpu count-gpus_emulated)

function(emulate_kernels target)
  set(text "#include \"shmem_gpu/emulator/kernel.hpp\"\n")
  foreach(source IN LISTS ARGN)
    string(APPEND text "#include \"${source}\"\n")
  endforeach()
  file(CONFIGURE OUTPUT ${target}.cxx CONTENT "${text}")
  target_sources(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${target}.cxx)
  set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/${target}.cxx PROPERTIES COMPILE_OPTIONS "-Og;-fno-strict-aliasing")
  target_link_libraries(${target} PRIVATE cuda_emulator)
  # The emulator has only the calls that are made.
  target_link_options(${target} PRIVATE LINKER:-z,undefs LINKER:-z,lazy)
  add_dependencies(test_shmem_gpu ${target})
endfunction()

add_library(ferry_shmem_gpu_emulated SHARED)
target_link_libraries(ferry_shmem_gpu_emulated PRIVATE ferry_shmem_gpu_host)
emulate_kernels(ferry_shmem_gpu_emulated ${PROJECT_SOURCE_DIR}/runtimes/shmem/gpu/kernels.cu)

ferry_shmem_gpu_program(shmem_gpu_cases_emulated ${folder})
target_link_libraries(shmem_gpu_cases_emulated PRIVATE ferry_shmem_gpu_emulated)
emulate_kernels(shmem_gpu_cases_emulated ${cases})

ferry_shmem_gpu_program(shmem-gpu-worker_emulated ${folder})
# By their files, as these targets would bring the real runtime.
target_link_libraries(shmem-gpu-worker_emulated PRIVATE $<TARGET_OBJECTS:ferry_shmem_gpu_trials>
  $<TARGET_FILE:ferry_shmem_harness> $<TARGET_FILE:ferry_sampling> ferry_formats ferry_shmem_gpu_emulated)
add_dependencies(shmem-gpu-worker_emulated ferry_shmem_gpu_trials)
target_link_options(shmem-gpu-worker_emulated PRIVATE LINKER:--defsym=ferry_shmem_trials_module=0)
emulate_kernels(shmem-gpu-worker_emulated ${PROJECT_SOURCE_DIR}/workers/shmem/gpu/trial_kernels.cu)

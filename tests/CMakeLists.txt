find_package(GTest REQUIRED)
find_library(RAPIDCHECK_LIBRARY rapidcheck REQUIRED)
include(GoogleTest)

# ferry_test(<name> <libraries>...) builds the *_test.cpp files below the current folder into the program
# test_<name>. It lies beside Ferry's own programs, and so finds them in a moved tree too.
function(ferry_test name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *_test.cpp)
  add_executable(test_${name} ${sources})
  target_link_libraries(test_${name} PRIVATE ferry_test_support ${ARGN})
  if(ferry_features IN_LIST ARGN)
    target_link_libraries(test_${name} PRIVATE ferry_test_features)
    add_dependencies(test_${name} ferry)
  endif()
  target_compile_options(test_${name} PRIVATE -O0)
  set_target_properties(test_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec/tests)
  ferry_strict(test_${name})
  gtest_discover_tests(test_${name} TEST_PREFIX ${name}. DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
    NO_PRETTY_VALUES WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} PROPERTIES TIMEOUT 300)
endfunction()

# These tests of the folder get the cores to themselves.
function(ferry_test_alone)
  file(CONFIGURE OUTPUT alone.cmake CONTENT "set_tests_properties(${ARGN} PROPERTIES RUN_SERIAL ON)\n")
  set_property(DIRECTORY APPEND PROPERTY TEST_INCLUDE_FILES ${CMAKE_CURRENT_BINARY_DIR}/alone.cmake)
endfunction()

file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(list IN LISTS lists)
  cmake_path(GET list PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()

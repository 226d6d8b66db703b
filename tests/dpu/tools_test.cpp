// Building programs as their Makefiles do.
#include "dpu/dpus.hpp"

namespace ferry::test {
namespace {

TEST_F(Hosts, BuildTheExampleWithItsMakefile) {
  const Outcome outcome = shell("cp $SOURCE/examples/dpu/* . && make -s && ./host");
  EXPECT_EQ(outcome.err, "");
  EXPECT_EQ(outcome.out, "64 DPUs summed 1048576 numbers to 1649265868800, which is right\n");
}

TEST_F(Hosts, CompileInStepsAndEmbedTheProgram) {
  box.write("a.c",
            "#include <defs.h>\n#include <stdio.h>\nint twice(int); int main() { int idle; printf(\"%d \", "
            "twice(me())); }");
  box.write("b.c", "int twice(int n) { return 2 * n; }");
  box.write("host.c", R"(#include <dpu.h>
    DPU_INCBIN(program, "task")
    int main(void) {
      struct dpu_set_t set;
      DPU_ASSERT(dpu_alloc(1, NULL, &set));
      DPU_ASSERT(dpu_load_from_incbin(set, &program, NULL));
      DPU_ASSERT(dpu_launch(set, DPU_SYNCHRONOUS));
      DPU_ASSERT(dpu_log_read(set, stdout));
      DPU_ASSERT(dpu_copy_to(set, "absent", 0, &set, 8));
    })");
  const Outcome outcome = shell(R"(set -e
    dpu-clang --target=dpu-upmem-dpurte -Wall -Werror -flto -c a.c b.c
    dpu-upmem-dpurte-clang -flto -D NR_TASKLETS=3 a.o b.o -o task
    cc -std=c11 -Wall -Wextra -Werror $(dpu-pkg-config --cflags --libs dpu) -ldpu host.c -o host
    rm task; FERRY_DPU_STATS=1 ./host)");
  EXPECT_EQ(outcome.out, "=== DPU#0x0 ===\n0 2 4 ") << outcome.err;
  EXPECT_THAT(outcome.err, testing::ContainsRegex(
                               "dpu_copy_to at [^ ]*host.c:9: the DPU program has no variable 'absent'"));
  EXPECT_THAT(outcome.err, HasSubstr("DMA between MRAM and WRAM"));
}

TEST_F(Hosts, LeaveAProgramTheNamesThatADpusLibraryLacks) {
  EXPECT_EQ(printed_by(R"(#include <stdlib.h>
    #include <string.h>
    unsigned index = 4, random = 1, select = 1;
    unsigned rand() { return index; }
    void qsort(int* first) { *first = abs(*first); }
    int main() { int n = -3; qsort(&n); printf("%u %d %d", rand() + random + select, n, div(7, 2).rem); })"),
            "6 3 1");
}

TEST_F(Hosts, WrapADmasAddressAt32Bits) {
  EXPECT_EQ(printed_by(R"(__mram uint64_t words[] = {7, 8};
    int main() {
      __dma_aligned uint64_t word;
      volatile uint32_t before = -1;
      mram_read(&words[1] + before, &word, 8);
      printf("%d", (int)word);
    })"),
            "7");
}

TEST_F(Hosts, RefuseWhatTheHardwareLacks) {
  box.write("a.c", "int main() {}");
  EXPECT_THAT(shell("dpu-upmem-dpurte-clang -DNR_TASKLETS=25 a.c").err, HasSubstr("NR_TASKLETS: "));
  box.write("b.c", "__mram_noinit char big[65 << 20]; int main() {}");
  EXPECT_THAT(shell("dpu-upmem-dpurte-clang b.c").err, HasSubstr("more than the 64 MiB of a DPU"));
  EXPECT_THAT(shell("dpu-upmem-dpurte-clang a.c && ./a.out").err, HasSubstr("a host program runs it"));
  EXPECT_EQ(shell("dpu-pkg-config --libs cuda").status, 2);
}

}  // namespace
}  // namespace ferry::test

/* The host's side. It copies to one DPU after another on purpose: `ferry trace -- ./host` says what to do. */
#include <dpu.h>
#include <ferry_trace.h>
#include <inttypes.h>

#include "sum.h"

#ifndef NR_DPUS
#define NR_DPUS 64
#endif

enum { dpus = NR_DPUS, count = dpus * numbers_per_dpu };

static uint32_t numbers[dpus][numbers_per_dpu];

int main(void) {
  const uint32_t factor = 3;
  for (uint32_t i = 0; i < count; ++i) numbers[i / numbers_per_dpu][i % numbers_per_dpu] = i;

  struct dpu_set_t set;
  struct dpu_set_t dpu;
  uint32_t index = 0;
  DPU_ASSERT(dpu_alloc(dpus, NULL, &set));
  DPU_ASSERT(dpu_load(set, "sum", NULL));
  DPU_FOREACH(set, dpu, index) {
    DPU_ASSERT(dpu_copy_to(dpu, "numbers", 0, numbers[index], sizeof numbers[index]));
    DPU_ASSERT(dpu_copy_to(dpu, "factor", 0, &factor, sizeof factor));
  }

  ferry_trace_kernel("sum", count, sizeof **numbers);
  DPU_ASSERT(dpu_launch(set, DPU_SYNCHRONOUS));

  uint64_t totals[dpus] = {0};
  DPU_FOREACH(set, dpu, index) { DPU_ASSERT(dpu_prepare_xfer(dpu, &totals[index])); }
  DPU_ASSERT(dpu_push_xfer(set, DPU_XFER_FROM_DPU, "total", 0, sizeof *totals, DPU_XFER_DEFAULT));
  DPU_ASSERT(dpu_free(set));

  uint64_t total = 0;
  for (int i = 0; i < dpus; ++i) total += totals[i];
  const bool is_right = total == (uint64_t)factor * count * (count - 1) / 2;
  printf("%d DPUs summed %d numbers to %" PRIu64 ", which is %s\n", dpus, count, total,
         is_right ? "right" : "wrong");
  return is_right ? 0 : 1;
}

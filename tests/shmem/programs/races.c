/* Programs for the checks, by name. Tests find a line by its text, so each stands once. */
#include <fcntl.h>
#include <shmem.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int omp_get_thread_num(void);

enum { cells = 300 };
static int me;
static int data[cells];
static int own[cells];
static int flag;
static volatile int sink;

static void read_data(void) { sink = data[7]; }

static void no_fence(void) {
  shmem_put_nbi(data, own, cells, 1 - me);
  shmem_atomic_set(&flag, 1, 1 - me);
  shmem_wait_until(&flag, SHMEM_CMP_EQ, 1);
  read_data();
  printf("%x\n", (unsigned)sink);
}
static void no_quiet(void) {
  shmem_put(data, own, cells, 1 - me);
  shmem_sync_all();
  read_data();
}
static void early_read(void) {
  int fetched[4] = {0};
  shmem_get_nbi(fetched, data, 4, 1 - me);
  sink = fetched[2];
  shmem_quiet();
}
static void reuse(void) {
  int* source = calloc(4, sizeof(int));
  shmem_put_nbi(data, source, 4, 1 - me);
  source[1] = 5;
  shmem_quiet();
  free(source);
}
/* The load is over long before the put begins. */
static void not_lost(void) {
  if (me == 0) read_data();
  if (me == 1) usleep(30000);
  if (me == 1) shmem_p(&data[7], 1, 0);
}
static void other_types(void) {
  if (me == 0) shmem_atomic_add(&flag, 1, 0);
  if (me == 1) shmem_float_atomic_set((float*)&flag, 1, 0);
}
static void not_ready(void) {
  data[0] = me;
  shmem_broadcast(SHMEM_TEAM_WORLD, data, own, 1, 0);
}
static void pointer(void) {
  int* theirs = shmem_ptr(data, 1 - me);
  if (me == 0) theirs[7] = 1;
  if (me == 1) read_data();
}
static void threads(void) {
#pragma omp parallel num_threads(2)
  {
    if (omp_get_thread_num() == 0) shmem_get(data, own, cells, 1 - me);
    if (omp_get_thread_num() == 1) read_data();
  }
}
static void texts(void) {
  shmem_putmem(data, "new", 4, 1 - me);
  sink = strcmp((char*)data, "old");
}
static void freed(void) {
  shmem_ctx_t context = SHMEM_CTX_INVALID;
  shmem_ctx_create(0, &context);
  int* block = shmem_malloc(sizeof(int));
  shmem_p(context, block, 1, 1 - me);
  shmem_free(block);
}
static void quits(void) {
  no_quiet();
  shmem_sync_all();
  shmem_global_exit(0);
}

/* The rest has no race. */

static void old_value(void) {
  if (me == 0) shmem_atomic_inc(&flag, 1);
  shmem_sync_all();
  if (me == 1) printf("%d\n", shmem_atomic_fetch(&flag, me));
}
/* Prints the rounds whose get was held back, once that is left to chance. */
static void chance(void) {
  for (int round = 0; round < 1500 && me == 0; ++round) {
    shmem_get_nbi(own, data, 1, 1);
    if (*(volatile int*)own != 0 && round >= 256) printf("%d ", round);
    shmem_quiet();
  }
}
static void polls(void) {
  shmem_atomic_inc(&flag, 1 - me);
  shmem_sync_all();
  while (shmem_atomic_fetch(&flag, me) == 0) continue;
}
static void ordered_threads(void) {
  int shared[4];
#pragma omp parallel num_threads(2)
  {
#pragma omp single
    shmem_get(shared, own, 4, 1 - me);
#pragma omp critical
    shmem_get(data, own, cells, shared[0]);
#pragma omp barrier
    read_data();
  }
  data[7] = shared[1];
}
static void through_pointers(void) {
  static atomic_int turn;
  if (me == 0) {
    ((int*)shmem_ptr(data, 1))[7] = 1;
    atomic_store((atomic_int*)shmem_ptr(&turn, 1), 1);
  } else {
    while (atomic_load(&turn) == 0) continue;
    read_data();
  }
}
/* A flag for each cell, more than the shadow keeps apart. */
static void many_flags(void) {
  for (int cell = 0; cell < cells; ++cell) {
    shmem_p(&data[cell], cell, 1 - me);
    shmem_fence();
    shmem_p(&own[cell], 1, 1 - me);
  }
  for (int cell = 0; cell < cells; ++cell) {
    shmem_wait_until(&own[cell], SHMEM_CMP_EQ, 1);
    own[cell] = 0;
    if (data[cell] != cell) abort();
  }
}
/* A wait must not take the poison for the value. */
static void waits_for_a_block(void) {
  for (int cell = 0; cell < cells; ++cell) own[cell] = 1;
  shmem_put(data, own, cells, 1 - me);
  shmem_wait_until_all(data, cells, NULL, SHMEM_CMP_NE, 0);
  if (data[7] != 1) abort();
}
/* System calls and a handler use pages that may be watched. */
static void on_alarm(int number) { flag = number; }
static void system_calls(void) {
  const int file = open("/dev/zero", O_RDWR);
  for (int round = 0; round < 3; ++round) {
    int fetched[4];
    int beside[4];
    shmem_get_nbi(fetched, data, 4, 1 - me);
    if (write(file, own, sizeof own) < 0 || read(file, beside, sizeof beside) < 0) abort();
    shmem_quiet();
    if (round == 1) signal(SIGALRM, on_alarm);
    if (round > 0) raise(SIGALRM);
  }
}
static void crashes(void) {
  shmem_quiet();
  *(volatile char*)"constant" = 0;
}

#define SCENARIO(name) {#name, name}
static const struct {
  const char* name;
  void (*run)(void);
} scenarios[] = {SCENARIO(no_fence),        SCENARIO(no_quiet),
                 SCENARIO(early_read),      SCENARIO(reuse),
                 SCENARIO(not_lost),        SCENARIO(other_types),
                 SCENARIO(not_ready),       SCENARIO(pointer),
                 SCENARIO(threads),         SCENARIO(texts),
                 SCENARIO(freed),           SCENARIO(quits),
                 SCENARIO(old_value),       SCENARIO(polls),
                 SCENARIO(ordered_threads), SCENARIO(through_pointers),
                 SCENARIO(many_flags),      SCENARIO(waits_for_a_block),
                 SCENARIO(system_calls),    SCENARIO(crashes),
                 SCENARIO(chance)};

int main(int argc, char** argv) {
  for (size_t i = 0; argc == 2 && i < sizeof scenarios / sizeof scenarios[0]; ++i) {
    if (strcmp(argv[1], scenarios[i].name) != 0) continue;
    shmem_init();
    me = shmem_my_pe();
    shmem_barrier_all();
    scenarios[i].run();
    shmem_finalize();
    return 0;
  }
  return 2;
}

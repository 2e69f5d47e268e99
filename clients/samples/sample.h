/* What the samples share: giving up, and judging a result. */
#ifndef SAMPLE_H
#define SAMPLE_H

#include <lacuna/lacuna.h>
#include <stdio.h>
#include <stdlib.h>

static inline void stop(const char* cause) {
  fprintf(stderr, "failed: %s\n", cause);
  exit(EXIT_FAILURE);
}

static inline void check(lacuna_status status) {
  if (status != LACUNA_SUCCESS) stop(lacuna_last_error());
}

/* Returns the exit status that CTest reports as skipped. */
static inline int skip(const char* cause) {
  printf("skipped: %s\n", cause);
  return 77;
}

/* Prints one element of a result. The samples' numbers are exact in their types. */
static inline void expect(int row, int col, double found, double expected) {
  printf("y[%d][%d] = %g\n", row, col, found);
  if (found == expected) return;
  fprintf(stderr, "failed: it should be %g\n", expected);
  exit(EXIT_FAILURE);
}

/* A copy of host memory on the handle's device; release it with lacuna_free. */
static inline void* to_device(lacuna_handle handle, const void* data, size_t bytes) {
  void* copy = NULL;
  check(lacuna_allocate(handle, bytes, &copy));
  check(lacuna_copy(handle, copy, data, bytes));
  return copy;
}

#endif

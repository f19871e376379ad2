/* Takes the checksums of a thousand messages at once, "123456000" to "123456999", one in each lane. */
#include <inttypes.h>
#include <stdio.h>

#include "crc.h"

enum { LANES = 1000, LENGTH = 9 };

static uint8_t bytes[LENGTH][LANES];
static uint32_t checksums[LENGTH][LANES];

int main(void) {
  for (int lane = 0; lane < LANES; ++lane) {
    char message[32];
    snprintf(message, sizeof message, "123456%03d", lane);
    for (int cycle = 0; cycle < LENGTH; ++cycle) bytes[cycle][lane] = (uint8_t)message[cycle];
  }

  crc_sim* sim;
  if (crc_new(&sim, LANES) != VERILANE_OK) return 1;
  crc_step(sim, 1, &(crc_inputs){.start = 1}, NULL);
  crc_run(sim, LENGTH, NULL, &(crc_ports){.data = bytes[0], .checksum = checksums[0]});
  crc_free(sim);

  printf("123456789: %08" PRIx32 "\n", checksums[LENGTH - 1][789]);
  return 0;
}

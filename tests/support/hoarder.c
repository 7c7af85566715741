/* Fills 96 MB of shared memory, in pieces that it does not keep mapped, and then waits. */
#define _GNU_SOURCE
#include <string.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <unistd.h>

static char piece[1 << 20];

int main(int count, char **arguments) {
    for (int n = 0; n < 96; n++) {
        if (count > 1 && strcmp(arguments[1], "memfd") == 0) {
            if (write(memfd_create("hoard", 0), piece, sizeof piece) < 0) return 1;
        } else {
            char *segment = shmat(shmget(IPC_PRIVATE, sizeof piece, 0600), NULL, 0);
            memset(segment, 1, sizeof piece);
            shmdt(segment);
        }
    }
    sleep(3);
}

/* An EXAMPLE daemon, written for xceweb's tutorial. It keeps each worker's state, and answers simcli on loopback.
 * A request is one line. The answer's first character is the exit code for simcli, and the rest is its output. */

#define _POSIX_C_SOURCE 200809L

#include <arpa/inet.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

#define WORKER_COUNT 2

static struct worker {
    const char *name;
    bool is_draining;
} workers[WORKER_COUNT] = {{"n1", false}, {"n2", false}};

static void log_line(const char *what, const char *detail)
{
    char stamp[32];
    time_t now = time(NULL);

    strftime(stamp, sizeof stamp, "%Y-%m-%d %H:%M:%S", localtime(&now));
    printf("%s [controller] %s%s\n", stamp, what, detail);
    fflush(stdout);
}

static void drain(int client, const char *name)
{
    for (struct worker *worker = workers; worker < workers + WORKER_COUNT; worker++)
        if (strcmp(worker->name, name) == 0) {
            worker->is_draining = true;
            log_line("drain host=", worker->name);
            dprintf(client, "0%s is draining\n", name);
            return;
        }
    dprintf(client, "2no such worker: %s\n", name);
}

static void answer(int client, const char *request)
{
    if (strcmp(request, "worker list") == 0) {
        dprintf(client, "0");
        for (int i = 0; i < WORKER_COUNT; i++)
            dprintf(client, "%s %s\n", workers[i].name, workers[i].is_draining ? "draining" : "ok");
    } else if (strncmp(request, "drain ", 6) == 0) {
        drain(client, request + 6);
    } else {
        dprintf(client, "2unknown command: %s\n", request);
    }
}

int main(int argc, char **argv)
{
    if (argc != 3 || strcmp(argv[1], "--port") != 0) {
        fprintf(stderr, "usage: controller --port PORT\n");
        return 2;
    }
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_port = htons(atoi(argv[2]))};
    address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    int listener = socket(AF_INET, SOCK_STREAM, 0);
    if (bind(listener, (struct sockaddr *)&address, sizeof address) || listen(listener, 8)) {
        perror("controller");
        return 1;
    }
    log_line("listening on ", argv[2]);
    for (;;) {
        char request[256];
        FILE *client = fdopen(accept(listener, NULL, NULL), "r");
        if (!client)
            continue;
        if (fgets(request, sizeof request, client)) {
            request[strcspn(request, "\n")] = '\0';
            answer(fileno(client), request);
        }
        fclose(client);
    }
}

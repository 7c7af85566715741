/* A daemon that keeps one word, and the command that talks to it.

   keeper serve PORT [HOW]     HOW is a way to go wrong: mute, stubborn, or sour
   keeper PORT REQUEST...      prints the answer; one that starts with "no" goes to standard error, with exit code 2 */
#include <arpa/inet.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define IS(text, word) (strcmp(text, word) == 0)

static char kept[256] = "nothing";
static double kept_from;
static int exit_code;

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + time.tv_nsec / 1e9;
}

static void leave(int number) { exit(exit_code); }
static void drop_job(void) { char *volatile job = malloc(8); free(job); job[0] = 1; }
static void lose_job(void) { for (int n = 0; n < 9; n++) { char *volatile job = malloc(40); job[0] = 1; } }

static void answer(int client, char *request) {
    char *rest = request + strcspn(request, " ");
    if (*rest) *rest++ = 0;
    if (IS(request, "get")) {
        dprintf(client, "kept: %s\n", now() < kept_from ? "pending" : kept);
    } else if (IS(request, "put") || IS(request, "queue")) {
        snprintf(kept, sizeof kept, "%s", rest);
        kept_from = now() + (IS(request, "queue") ? 0.2 : 0);
        dprintf(client, "ok\n");
    } else if (IS(request, "chatter")) {
        for (int n = 0; n < 5000; n++) printf("line %d of more than a terminal holds\n", n);
    } else if (IS(request, "stale")) drop_job();
    else if (IS(request, "leak")) lose_job();
    else if (IS(request, "segv")) raise(SIGSEGV);
    else if (IS(request, "exit")) exit(atoi(rest));
    else if (!IS(request, "late")) dprintf(client, "no such request: %s\n", request);
    close(client);
    if (IS(request, "late")) usleep(100000);
    printf("served %s %s\n", request, rest);
}

static int serve(int server, struct sockaddr_in *address, const char *how) {
    signal(SIGTERM, IS(how, "stubborn") ? SIG_IGN : leave);
    exit_code = IS(how, "sour") ? 3 : 0;
    printf("starting\n");
    if (bind(server, (struct sockaddr *)address, sizeof *address) || listen(server, 8)) {
        perror("cannot listen");
        return 1;
    }
    if (!IS(how, "mute")) printf("listening on 127.0.0.1:%d\n", ntohs(address->sin_port));
    for (;;) {
        char request[256] = "";
        int client = accept(server, NULL, NULL);
        if (read(client, request, sizeof request - 1) >= 0) answer(client, request);
    }
}

int main(int count, char **arguments) {
    int serves = IS(arguments[1], "serve"), link = socket(AF_INET, SOCK_STREAM, 0);
    struct sockaddr_in address = {AF_INET, htons(atoi(arguments[1 + serves])), {htonl(INADDR_LOOPBACK)}};
    if (serves) return serve(link, &address, count > 3 ? arguments[3] : "");

    char request[256], reply[512] = "";
    snprintf(request, sizeof request, "%s %s", arguments[2], count > 3 ? arguments[3] : "");
    if (connect(link, (struct sockaddr *)&address, sizeof address) || write(link, request, strlen(request)) < 0) {
        perror("cannot connect");
        return 1;
    }
    if (read(link, reply, sizeof reply - 1) < 0) return 1;
    int is_refused = strncmp(reply, "no", 2) == 0;
    fputs(reply, is_refused ? stderr : stdout);
    return is_refused ? 2 : 0;
}

/* A REPL that misbehaves on request. It never flushes: on a terminal, reading the next line does that. */
#define _GNU_SOURCE
#include <assert.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <termios.h>
#include <time.h>
#include <unistd.h>

static int count, exit_code, lingers, contested, last_signal;

static void pause_for(int milliseconds) { usleep(1000 * milliseconds); }
static void raise_the_last_signal(void) { raise(last_signal); }
static void hang(void) { for (;;) pause(); }

static void write_through(int *volatile nowhere) { *nowhere = 1; }
static void release_slots(void) { write_through(NULL); }
static void use_after_free(void) { char *volatile job = malloc(8); free(job); job[0] = 1; }
static void lose_memory(void) { for (int n = 0; n < 9; n++) { char *volatile job = malloc(40); job[0] = 1; } }
static void overflow(void) { volatile int most = INT_MAX; printf("%d\n", most + 1); }
static void check_slots(int slots) { assert(slots >= 0); }
static void xce_die(void) { write_through(NULL); }
static void xce_fatal(void) { xce_die(); }
static void xce_check(int holds) { if (!holds) xce_fatal(); }
static void check_queue(void) { xce_check(0); }
static void check_worker(void) { xce_check(0); }
static void lose_a_little(void) { for (int n = 0; n < 9; n++) { char *volatile name = malloc(2); name[0] = 1; } }
static void *contest(void *unused) { contested++; pause_for(20); return unused; }

static void *log_for_ever(void *unused) {
    for (;; pause_for(1)) {
        static const char line[] = "[log] tick, while (sim) waits\n";
        if (write(2, line, sizeof line - 1) < 0) return unused;
    }
}

/* Adds a line to the file, so that a test can tell that this process was there. */
static void sign(const char *path) {
    FILE *file = fopen(path, "a");
    fprintf(file, "%d\n", getpid());
    fclose(file);
}

/* A daemon leaves the session and the terminal. One that hides also drops its environment. */
static void leave_behind(const char *path, int is_daemon, int hides) {
    int ready[2];
    char byte;
    if (pipe(ready)) abort();
    if (fork() == 0) {
        signal(SIGHUP, SIG_IGN);
        signal(SIGTERM, SIG_IGN);
        if (is_daemon) {
            setsid();
            if (fork()) _exit(0);
            for (int fd = 0; fd < 3; fd++) close(fd);
        }
        sign(path);
        close(ready[1]);
        if (hides) execle("/bin/sleep", "sleep", "600", NULL, (char *[]){NULL});
        hang();
    }
    close(ready[1]);
    if (read(ready[0], &byte, 1) < 0) abort();
}

static void show_file(const char *path) {
    FILE *file = fopen(path, "r");
    if (!file) { puts("no such file"); return; }
    for (int byte; (byte = getc(file)) != EOF;) putchar(byte);
    putchar('\n');
    fclose(file);
}

static void flood(char separator) {
    char block[4096];
    for (size_t n = 0; n < sizeof block; n++) block[n] = n % 4 == 3 ? separator : 'x';
    while (write(1, block, sizeof block) > 0) continue;
}

static void ask(void) {
    char answer[16];
    printf("Kill every job? (y or n) ");
    if (fgets(answer, sizeof answer, stdin)) puts(answer[0] == 'y' ? "killed" : "spared");
}

/* Reads a password as getpass does, or key by key with a star for each. It repeats one that is wrong. */
static void log_in(const char *manner) {
    char password[64];
    size_t length = 0;
    struct termios usual, hiding;
    int shows_stars = strcmp(manner, "stars") == 0;
    printf("Password: ");
    fflush(stdout);
    tcgetattr(0, &usual);
    hiding = usual;
    hiding.c_lflag &= ~(shows_stars ? ECHO | ICANON : ECHO);
    tcsetattr(0, TCSAFLUSH, &hiding);
    for (int key; (key = getchar()) != EOF && key != '\n' && length < sizeof password - 1;) {
        password[length++] = key;
        if (shows_stars) putchar('*');
    }
    password[length] = 0;
    tcsetattr(0, TCSANOW, &usual);
    if (strcmp(password, "hunter2") == 0) puts("\nwelcome");
    else printf("\n%s is wrong\n", password);
}

/* Forks a child that dies of the signal, and never waits for it. A keeper stands between them, and lives on. */
static void lose_a_child(int signal_number, int has_a_keeper) {
    if (fork()) return;
    if (has_a_keeper && fork()) hang();
    for (int fd = 0; fd < 3; fd++) close(fd);
    pause_for(20);
    if (signal_number == SIGSEGV) release_slots();
    raise(signal_number);
    _exit(0);
}

/* Prints the text with a line end for each `|`, and a stop for breath at each `~`. */
static void say(const char *text) {
    for (; *text; text++) {
        if (*text == '~') { fflush(stdout); pause_for(20); }
        else putchar(*text == '|' ? '\n' : *text);
    }
    putchar('\n');
}

#define IS(name) (strcmp(command, name) == 0)

static void obey(const char *command, const char *rest, char **arguments) {
    pthread_t one, other;
    if (IS("say")) say(rest);
    else if (IS("count")) printf("count=%d\n", ++count);
    else if (IS("length")) printf("%zu\n", strlen(rest));
    else if (IS("quiet") || IS("")) return;
    else if (IS("ask")) ask();
    else if (IS("login")) log_in(rest);
    else if (IS("child")) lose_a_child(atoi(rest), 0);
    else if (IS("grandchild")) lose_a_child(atoi(rest), 1);
    else if (IS("job")) { lose_a_child(atoi(rest), 0); wait(NULL); puts("the job has ended"); }
    else if (IS("wide")) for (int n = atoi(rest); n > 0; n--) fputs("é", stdout);
    else if (IS("pid")) printf("running as %d\n", getpid());
    else if (IS("clock")) printf("now=%ld\n", (long)time(NULL));
    else if (IS("bytes")) fwrite("a\0b\xff \x1b[31mred\x1b[0m 10%\b\b\b99%\n", 1, 28, stdout);
    else if (IS("args")) while (*++arguments) puts(*arguments);
    else if (IS("env")) puts(getenv(rest) ? getenv(rest) : "unset");
    else if (IS("cat")) show_file(rest);
    else if (IS("cluster")) show_file(getenv("XCEWEB_SCENARIO_FILE"));
    else if (IS("sign")) sign(rest);
    else if (IS("await")) while (access(rest, F_OK)) pause_for(2);
    else if (IS("alive")) { int pid = 0; FILE *file = fopen(rest, "r"); fscanf(file, "%d", &pid); puts(kill(pid, 0) ? "no" : "yes"); }
    else if (IS("log")) pthread_create(&one, NULL, log_for_ever, NULL);
    else if (IS("fork")) leave_behind(rest, 0, 0);
    else if (IS("daemon")) leave_behind(rest, 1, 0);
    else if (IS("hide")) leave_behind(rest, 1, 1);
    else if (IS("hang")) hang();
    else if (IS("stall")) { sign(rest); hang(); }
    else if (IS("linger")) lingers = 1;
    else if (IS("flood")) flood(*rest ? 'x' : '\n');
    else if (IS("die")) exit(atoi(rest));
    else if (IS("code")) exit_code = atoi(rest);
    else if (IS("segv")) { puts("last words"); release_slots(); }
    else if (IS("stale")) use_after_free();
    else if (IS("leak")) lose_memory();
    else if (IS("drip")) lose_a_little();
    else if (IS("check")) *rest == 'q' ? check_queue() : check_worker();
    else if (IS("orphan")) { if (fork() == 0) { close(2); use_after_free(); _exit(0); } }
    else if (IS("raise")) raise(atoi(rest));
    else if (IS("doom")) { last_signal = atoi(rest); atexit(raise_the_last_signal); }
    else if (IS("print")) fputs(rest, stdout);
    else if (IS("sh")) { fflush(stdout); if (system(rest)) puts("the shell failed"); }
    else if (IS("overflow")) overflow();
    else if (IS("assert")) check_slots(-1);
    else if (IS("race")) {
        pthread_create(&one, NULL, contest, NULL);
        pthread_create(&other, NULL, contest, NULL);
        pthread_join(one, NULL);
        pthread_join(other, NULL);
    }
    else printf("unknown command: %s\n", command);
}

int main(int argument_count, char **arguments) {
    static char line[16384];
    const char *prompt = getenv("REPL_PROMPT") ? getenv("REPL_PROMPT") : "(sim) ";
    if (argument_count > 1 && strcmp(arguments[1], "--crash") == 0) release_slots();
    puts("a test's REPL");
    while (fputs(prompt, stdout), fgets(line, sizeof line, stdin)) {
        line[strcspn(line, "\n")] = 0;
        char *rest = line + strcspn(line, " ");
        if (*rest) *rest++ = 0;
        if (strcmp(line, "quit") == 0) return exit_code;
        obey(line, rest, arguments);
    }
    if (lingers) hang();
    return exit_code;
}

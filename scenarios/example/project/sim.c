/* An EXAMPLE simulator, written for xceweb's tutorial. It is not XCE, and schedules nothing real.
 * It has two workers, a pool of licences and a queue of jobs. Type `help` at its prompt. */

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define COUNT(array) ((int)(sizeof(array) / sizeof((array)[0])))
#define MEGABYTE (1024.0 * 1024.0)
#define MAX_JOBS 1000
#define MAX_NUMBER 1000000
#define LICENSES 10

/* The cluster */

struct worker {
    const char *name;
    const char *type;
    int slots;
    int megabytes;
    int slots_used;
    int megabytes_used;
};

enum state { PENDING, RUNNING, DONE, KILLED };
static const char *const STATE_NAMES[] = {"pending", "running", "done", "killed"};

struct job {
    int id;
    int slots;
    int megabytes;
    int licenses;
    int steps_left;
    enum state state;
    struct worker *worker; /* NULL until the job starts */
};

struct definition {
    const char *name;
    const char *desc;
    const char *valtype;
    const char *flags;
    int interval;
};

static const struct definition DEFINITIONS[] = {
    {"type", "Host type", "string", "BUILTIN", 0},
    {"maxmem", "Installed memory", "numeric", "BUILTIN", 0},
    {"slots", "Job slots", "numeric", "BUILTIN,CONSUMABLE", 0},
    {"mem", "Available memory", "numeric", "BUILTIN,DYNAMIC,CONSUMABLE", 15},
    {"licenses", "Solver licences", "numeric", "SHARED,CONSUMABLE", 0},
};

static struct worker workers[] = {
    {.name = "n1", .type = "X86_64", .slots = 4, .megabytes = 16384},
    {.name = "n2", .type = "AARCH64", .slots = 8, .megabytes = 32768},
};
static struct job jobs[MAX_JOBS];
static int job_count;
static int licenses_used;
static int now;

/* Scheduling */

static struct job *find_job(int id)
{
    for (int i = 0; i < job_count; i++)
        if (jobs[i].id == id)
            return &jobs[i];
    return NULL;
}

static bool fits(const struct job *job, const struct worker *worker)
{
    return worker->slots_used + job->slots <= worker->slots
        && worker->megabytes_used + job->megabytes <= worker->megabytes
        && licenses_used + job->licenses <= LICENSES;
}

static void start_job(struct job *job, struct worker *worker)
{
    worker->slots_used += job->slots;
    worker->megabytes_used += job->megabytes;
    licenses_used += job->licenses;
    job->worker = worker;
    job->state = RUNNING;
    printf("job %d started on %s\n", job->id, worker->name);
}

static void release_resources(struct job *job)
{
    job->worker->slots_used -= job->slots;
    job->worker->megabytes_used -= job->megabytes;
    licenses_used -= job->licenses;
}

static void finish_job(struct job *job)
{
    release_resources(job);
    job->state = DONE;
    printf("job %d done\n", job->id);
}

static void kill_job(struct job *job)
{
    if (job->state == RUNNING)
        release_resources(job);
    job->state = KILLED;
    printf("job %d killed\n", job->id);
}

static void step(void)
{
    printf("time %d\n", ++now);
    for (struct job *job = jobs; job < jobs + job_count; job++)
        if (job->state == RUNNING && --job->steps_left == 0)
            finish_job(job);
    for (struct job *job = jobs; job < jobs + job_count; job++)
        for (int i = 0; i < COUNT(workers); i++)
            if (job->state == PENDING && fits(job, &workers[i]))
                start_job(job, &workers[i]);
}

/* Printing */

static void print_size(const char *key, int megabytes)
{
    printf(" %s=%f ", key, megabytes * MEGABYTE);
    if (megabytes == 0)
        printf("(0 B)");
    else if (megabytes < 1024)
        printf("(%.2f MB)", (double)megabytes);
    else
        printf("(%.2f GB)", megabytes / 1024.0);
}

static void print_consumable(double value, double used)
{
    printf(" value=%.2f used=%.2f", value, used);
}

static void print_worker(const struct worker *worker)
{
    int available = worker->megabytes - worker->megabytes_used;

    printf("worker %s:", worker->name);
    printf("\n  resource type: value=%s", worker->type);
    printf("\n  resource maxmem:");
    print_size("value", worker->megabytes);
    printf("\n  resource slots:");
    print_consumable(worker->slots, worker->slots_used);
    printf("\n  resource mem:");
    print_size("value", available);
    print_size("used", worker->megabytes_used);
    printf("\n");
}

static bool is_shared(const struct definition *resource)
{
    return strstr(resource->flags, "SHARED") != NULL;
}

static void print_resource(const struct definition *resource)
{
    printf("resource %s:\n", resource->name);
    printf("  desc=%s\n  valtype=%s\n", resource->desc, resource->valtype);
    printf("  flags=%s\n  interval=%d\n ", resource->flags, resource->interval);
    if (is_shared(resource))
        print_consumable(LICENSES, licenses_used);
    else
        printf(" host-based: see 'info worker <name>' for per-host values");
    printf("\n");
}

static void print_job(const struct job *job)
{
    printf("job %d: state=%s slots=%d", job->id, STATE_NAMES[job->state], job->slots);
    if (job->worker)
        printf(" worker=%s", job->worker->name);
    printf("\n");
}

/* Commands. Each returns false if its words make no sense, and the caller then prints its usage. */

static const char *next_word(void)
{
    const char *word = strtok(NULL, " \t\r\n");
    return word ? word : "";
}

static bool equal(const char *one, const char *other)
{
    return strcmp(one, other) == 0;
}

static bool read_number(const char *text, int *number)
{
    char *end;
    long value = strtol(text, &end, 10);
    if (end == text || *end || value < 0 || value > MAX_NUMBER)
        return false;
    *number = (int)value;
    return true;
}

static bool read_option(const char *word, const char *prefix, int *number)
{
    return strncmp(word, prefix, strlen(prefix)) == 0 && read_number(word + strlen(prefix), number);
}

static bool command_submit(void)
{
    struct job job = {.slots = 1, .megabytes = 1024, .steps_left = 3};

    if (!read_number(next_word(), &job.id))
        return false;
    for (const char *word = next_word(); *word; word = next_word()) {
        bool known = read_option(word, "slots=", &job.slots) || read_option(word, "mem=", &job.megabytes)
            || read_option(word, "licenses=", &job.licenses) || read_option(word, "steps=", &job.steps_left);
        if (!known || job.steps_left == 0)
            return false;
    }
    if (find_job(job.id)) {
        printf("error: job %d exists\n", job.id);
    } else if (job_count == MAX_JOBS) {
        printf("error: the queue is full\n");
    } else {
        jobs[job_count++] = job;
        printf("job %d submitted\n", job.id);
    }
    return true;
}

static bool command_step(void)
{
    if (*next_word())
        return false;
    step();
    return true;
}

static bool command_kill(void)
{
    int id;

    if (!read_number(next_word(), &id))
        return false;
    struct job *job = find_job(id);
    if (!job)
        printf("error: there is no job %d\n", id);
    else if (job->state == DONE || job->state == KILLED)
        printf("error: job %d has ended\n", id);
    else
        kill_job(job);
    return true;
}

static bool command_info(void)
{
    const char *kind = next_word();
    const char *name = next_word();
    bool all = equal(name, "all");
    bool found = false;
    int id = -1;

    if (!*name)
        return false;
    if (equal(kind, "worker")) {
        for (int i = 0; i < COUNT(workers); i++)
            if (all || equal(name, workers[i].name)) {
                print_worker(&workers[i]);
                found = true;
            }
    } else if (equal(kind, "resource")) {
        for (int i = 0; i < COUNT(DEFINITIONS); i++)
            if ((all && is_shared(&DEFINITIONS[i])) || equal(name, DEFINITIONS[i].name)) {
                print_resource(&DEFINITIONS[i]);
                found = true;
            }
    } else if (equal(kind, "job") && (all || read_number(name, &id))) {
        for (int i = 0; i < job_count; i++)
            if (all || jobs[i].id == id) {
                print_job(&jobs[i]);
                found = true;
            }
    } else {
        return false;
    }
    if (!found && !all)
        printf("error: there is no %s %s\n", kind, name);
    return true;
}

static bool command_quit(void)
{
    exit(0);
}

static bool command_help(void);

static const struct {
    const char *name;
    bool (*run)(void);
    const char *usage;
    const char *summary;
} COMMANDS[] = {
    {"submit", command_submit, "submit ID [slots=N] [mem=MB] [licenses=N] [steps=N]", "Queue a job"},
    {"step", command_step, "step", "Let time pass"},
    {"kill", command_kill, "kill ID", "End a job early"},
    {"info", command_info, "info worker|resource|job NAME|all", "Show the state"},
    {"help", command_help, "help", "List the commands"},
    {"quit", command_quit, "quit", "Leave"},
};

static bool command_help(void)
{
    for (int i = 0; i < COUNT(COMMANDS); i++)
        printf("%-53s%s\n", COMMANDS[i].usage, COMMANDS[i].summary);
    return true;
}

static void run_line(char *line)
{
    const char *name = strtok(line, " \t\r\n");

    if (!name || name[0] == '#')
        return;
    for (int i = 0; i < COUNT(COMMANDS); i++)
        if (equal(name, COMMANDS[i].name)) {
            if (!COMMANDS[i].run())
                printf("usage: %s\n", COMMANDS[i].usage);
            return;
        }
    printf("unknown command: %s\n", name);
}

static void replay(const char *path)
{
    char line[4096];
    FILE *file = fopen(path, "r");

    if (!file) {
        perror(path);
        exit(2);
    }
    while (fgets(line, sizeof line, file))
        run_line(line);
    fclose(file);
}

int main(int argc, char **argv)
{
    char line[4096];
    bool has_replay = argc == 3 && equal(argv[1], "--replay");

    if (argc > 1 && !has_replay) {
        fprintf(stderr, "usage: sim [--replay FILE]\n");
        return 2;
    }
    printf("Example simulator for xceweb's tutorial. This is not XCE.\n");
    if (has_replay)
        replay(argv[2]);
    for (;;) {
        printf("(sim) ");
        fflush(stdout);
        if (!fgets(line, sizeof line, stdin))
            break;
        run_line(line);
    }
    printf("\n");
    return 0;
}

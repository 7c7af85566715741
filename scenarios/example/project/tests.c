/* The simulator's unit tests. `make test` runs them, and writes their results to results.xml as JUnit XML.
 * A real project would leave that to a runner such as meson; this one needs nothing but a C compiler. */

#define _POSIX_C_SOURCE 200809L
#include <sys/wait.h>
#include <unistd.h>

/* The tests call the simulator's own static functions. */
#define main simulator_main
#include "sim.c"
#undef main

#define EXPECT(actual, expected) expect(#actual, (actual), (expected), __LINE__)

static void expect(const char *text, int actual, int expected, int line)
{
    if (actual != expected) {
        printf("tests.c:%d: %s is %d, and should be %d\n", line, text, actual, expected);
        exit(1);
    }
}

static struct job *submit(int slots, int licenses)
{
    struct job *job = &jobs[job_count++];

    *job = (struct job){.id = job_count, .slots = slots, .megabytes = 1024, .licenses = licenses, .steps_left = 1};
    return job;
}

/* The tests */

static void test_finished_job_frees_its_slots(void)
{
    submit(2, 0);
    step();
    EXPECT(workers[0].slots_used, 2);
    step();
    EXPECT(workers[0].slots_used, 0);
}

static void test_job_waits_for_licenses(void)
{
    submit(1, LICENSES);
    struct job *second = submit(1, 1);
    step();
    EXPECT(second->state, PENDING);
    step();
    EXPECT(second->state, RUNNING);
}

static void test_kill_releases_slots(void)
{
    struct job *job = submit(2, 0);
    step();
    kill_job(job);
    EXPECT(workers[0].slots_used, 0);
}

static const struct test {
    const char *name;
    void (*run)(void);
} TESTS[] = {
    {"test_finished_job_frees_its_slots", test_finished_job_frees_its_slots},
    {"test_job_waits_for_licenses", test_job_waits_for_licenses},
    {"test_kill_releases_slots", test_kill_releases_slots},
};

/* Running them */

/* Each test has a process of its own, so it starts with an idle cluster, and its crash ends no other test. */
static bool passes(const struct test *test, FILE *output)
{
    int status;

    fflush(NULL);
    pid_t child = fork();
    if (child == 0) {
        dup2(fileno(output), STDOUT_FILENO);
        dup2(fileno(output), STDERR_FILENO);
        test->run();
        exit(0);
    }
    if (child < 0 || waitpid(child, &status, 0) < 0) {
        perror(test->name);
        exit(2);
    }
    if (WIFSIGNALED(status))
        dprintf(fileno(output), "The test died: %s\n", strsignal(WTERMSIG(status)));
    return status == 0;
}

static void write_failure(FILE *report, FILE *output)
{
    rewind(output);
    fputs("<failure>", report);
    for (int c = fgetc(output); c != EOF; c = fgetc(output)) {
        putchar(c);
        if (c == '<' || c == '>' || c == '&')
            fprintf(report, "&#%d;", c);
        else
            fputc(c, report);
    }
    fputs("</failure>", report);
}

int main(void)
{
    FILE *report = fopen("results.xml", "w");
    int failures = 0;

    if (!report) {
        perror("results.xml");
        return 2;
    }
    fputs("<testsuite name=\"sim\">\n", report);
    for (int i = 0; i < COUNT(TESTS); i++) {
        FILE *output = tmpfile();
        if (!output) {
            perror("tmpfile");
            return 2;
        }
        bool passed = passes(&TESTS[i], output);
        printf("%-8s%s\n", passed ? "passed" : "FAILED", TESTS[i].name);
        fprintf(report, "  <testcase classname=\"sim\" name=\"%s\">", TESTS[i].name);
        if (!passed) {
            write_failure(report, output);
            failures++;
        }
        fputs("</testcase>\n", report);
        fclose(output);
    }
    fputs("</testsuite>\n", report);
    fclose(report);
    return failures > 0;
}

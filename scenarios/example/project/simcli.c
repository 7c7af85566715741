/* An EXAMPLE command, written for xceweb's tutorial. It sends its words to the controller, and prints the answer. */

#define _POSIX_C_SOURCE 200809L

#include <arpa/inet.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

int main(int argc, char **argv)
{
    if (argc < 4 || strcmp(argv[1], "--port") != 0) {
        fprintf(stderr, "usage: simcli --port PORT worker list | drain NAME\n");
        return 2;
    }
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_port = htons(atoi(argv[2]))};
    address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    int controller = socket(AF_INET, SOCK_STREAM, 0);
    if (connect(controller, (struct sockaddr *)&address, sizeof address)) {
        perror("simcli");
        return 1;
    }
    for (int i = 3; i < argc; i++)
        dprintf(controller, "%s%c", argv[i], i + 1 < argc ? ' ' : '\n');

    FILE *answer = fdopen(controller, "r");
    int code = fgetc(answer) == '0' ? 0 : 2;
    for (int letter; (letter = fgetc(answer)) != EOF;)
        fputc(letter, code ? stderr : stdout);
    fclose(answer);
    return code;
}

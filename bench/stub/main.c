/* A call through the C stub and a real server, beside the same bytes sent and returned over bare TCP. Both are on
 * loopback, and their rounds alternate. Each call is timed by itself. */
#include "../bench.h"
#include "echo.h"

#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <signal.h>
#include <string.h>

enum { ROUNDS = 15, MOST_CALLS = 1000, SMALL = 128, LARGE = 64 << 20 };

static unsigned char bytes[LARGE];

static void require(int holds, const char *what)
{
    if (!holds) {
        fprintf(stderr, "%s failed\n", what);
        exit(1);
    }
}

static void send_all(int peer, size_t size)
{
    for (ssize_t done = 0, step; (size_t)done < size; done += step)
        require((step = send(peer, bytes + done, size - (size_t)done, 0)) > 0, "send");
}

static int receive_all(int peer, size_t size)
{
    return recv(peer, bytes, size, MSG_WAITALL) == (ssize_t)size;
}

/* A connection to a child that takes `size` bytes and then returns them, until the connection is closed. */
static int start_bare_echo(size_t size)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    int listener = socket(AF_INET, SOCK_STREAM, 0), client = socket(AF_INET, SOCK_STREAM, 0), yes = 1;
    require(listener >= 0 && client >= 0 && !bind(listener, (struct sockaddr *)&address, sizeof address) &&
                !listen(listener, 1) &&
                !getsockname(listener, (struct sockaddr *)&address, &(socklen_t){sizeof address}) &&
                !connect(client, (struct sockaddr *)&address, sizeof address),
            "connecting");
    int peer = accept(listener, NULL, NULL);
    require(peer >= 0, "accept");
    setsockopt(client, IPPROTO_TCP, TCP_NODELAY, &yes, sizeof yes);
    setsockopt(peer, IPPROTO_TCP, TCP_NODELAY, &yes, sizeof yes);
    if (!fork()) {
        close(client);
        while (receive_all(peer, size))
            send_all(peer, size);
        _exit(0);
    }
    close(peer);
    close(listener);
    return client;
}

static pid_t server;

static void stop_server(void)
{
    kill(server, SIGTERM);
    waitpid(server, NULL, 0);
}

static void start_server(void)
{
    int ends[2];
    require(!pipe(ends) && (server = fork()) >= 0, "fork");
    if (!server) {
        dup2(ends[1], STDOUT_FILENO);
        execl(GANTRY_COMMAND, "gantry", "serve", ECHO_LIBRARY, ECHO_HEADER, "--name", "echo", "--device", "none",
              "--listen", "127.0.0.1:0", NULL);
        _exit(1);
    }
    atexit(stop_server);
    close(ends[1]);
    char line[200] = "";
    require(read(ends[0], line, sizeof line - 1) > 0 && strchr(line, ' '), "gantry serve");
    line[strcspn(line, "\n")] = 0;
    setenv("GANTRY_ENDPOINTS_ECHO", strchr(line, ' ') + 1, 1);
}

struct summary {
    double median, mean; /* in microseconds */
};

static struct summary summarise(double *times, size_t count)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += times[i];
    return (struct summary){1e6 * median(times, count), 1e6 * sum / (double)count};
}

static void compare(const char *title, size_t size, size_t calls)
{
    static double bare_times[ROUNDS * MOST_CALLS], stub_times[ROUNDS * MOST_CALLS];
    int peer = start_bare_echo(size);
    echo(bytes, size); /* connects, and has both sides allocate */
    for (size_t first = 0; first < ROUNDS * calls; first += calls) {
        unsigned char wanted = (unsigned char)(bytes[size - 1] + calls);
        for (size_t i = first; i < first + calls; i++) {
            double start = seconds();
            send_all(peer, size);
            require(receive_all(peer, size), "recv");
            bare_times[i] = seconds() - start;
        }
        for (size_t i = first; i < first + calls; i++) {
            double start = seconds();
            echo(bytes, size);
            stub_times[i] = seconds() - start;
        }
        require(bytes[size - 1] == wanted, "the call");
    }
    close(peer);
    struct summary bare = summarise(bare_times, ROUNDS * calls), stub = summarise(stub_times, ROUNDS * calls);
    printf("%-19s median: bare TCP %8.1f us, C stub %8.1f us, ratio %.2f; of the means %.2f\n", title, bare.median,
           stub.median, stub.median / bare.median, stub.mean / bare.mean);
    fflush(stdout);
}

int main(void)
{
    start_server();
    memset(bytes, 1, sizeof bytes);
    compare("128 bytes each way", SMALL, MOST_CALLS);
    compare("64 MiB each way", LARGE, 1);
    return 0;
}

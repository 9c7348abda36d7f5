/* The protocol: all that one client sends, from its first byte or from after its start-up packet.
 * The answer must be whole messages. */
#include "pgwire/client.h"
#include "server.h"

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#define STARTUP "\0\3\0\0user\0" GUEST "\0database\0freshet\0\0"

enum { SENT_BYTES_MAX = 64 * 1024 }; /* It fits the socket's buffer. */

static void put_message(Buf *out, const char *type, Bytes body) {
    buf_add(out, bytes_of_str(type));
    buf_put_be(out, body.len + 4, 4);
    buf_add(out, body);
}

/* Each piece is a message's type and then its body. */
static void add_session(Arena *arena, const Bytes *pieces) {
    Buf out = {.arena = arena};
    for (; pieces->len; pieces++)
        put_message(&out, (char[]){(char)pieces->ptr[0], 0},
                    bytes_of(pieces->ptr + 1, pieces->len - 1));
    fuzz_add_seed(RAW("\1"), buf_bytes(&out));
}

#define SESSION(...) add_session(arena, (Bytes[]){__VA_ARGS__, {0}})

static void add_logins(Arena *arena) {
    Buf out = {.arena = arena};
    put_message(&out, "", RAW("\4\322\26\57")); /* Asks for TLS. */
    put_message(&out, "", RAW("\0\3\0\1user\0freshet\0options\0-c TimeZone=UTC\0_pq_.x\0y\0\0"));
    put_message(&out, "p", RAW("SCRAM-SHA-256\0\0\0\0\16n,,n=,r=abcdef"));
    put_message(&out, "p", RAW("c=biws,r=abcdef,p=AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="));
    fuzz_add_seed(RAW("\0"), buf_bytes(&out));
    out.len = 0;
    put_message(&out, "", RAW("\4\322\26\56\0\0\0\1\0\0\0\2")); /* Cancels. */
    fuzz_add_seed(RAW("\0"), buf_bytes(&out));
}

void fuzz_make_seeds(Arena *arena) {
    add_logins(arena);
    SESSION(RAW("QSELECT 1, 'a'; SELECT * FROM t LIMIT 2\0"), RAW("Q\0"), RAW("F\0\0\0\1"),
            RAW("X"));
    SESSION(RAW("Ps\0SELECT $1, $2::text[] FROM generate_series(1, 5)\0\0\1\0\0\0\27"),
            RAW("DSs\0"), RAW("Bp\0s\0\0\2\0\1\0\0\0\2\0\0\0\4\0\0\0\7\0\0\0\3{a}\0\1\0\1"),
            RAW("DPp\0"), RAW("Ep\0\0\0\0\2"), RAW("H"), RAW("Ep\0\0\0\0\0"), RAW("CPp\0"),
            RAW("CSs\0"), RAW("S"));
    SESSION(RAW("QBEGIN; DECLARE c BINARY CURSOR WITH HOLD FOR VALUES (1), (2); SAVEPOINT s\0"),
            RAW("P\0FETCH 2 c\0\0\0"), RAW("B\0\0\0\0\0\0\0\0"), RAW("E\0\0\0\0\1"),
            RAW("Ec\0\0\0\0\1"), RAW("CPc\0"), RAW("E\0\0\0\0\1"), RAW("S"),
            RAW("QROLLBACK TO s; COMMIT\0"));
    SESSION(RAW("QPREPARE s (int) AS SELECT $1\0"), RAW("B\0s\0\0\0\0\1\377\377\377\377\0\0"),
            RAW("QDEALLOCATE s\0"), RAW("E\0\0\0\0\0"), RAW("S"), RAW("QDISCARD ALL\0"));
    SESSION(RAW("QBEGIN; COPY t FROM STDIN\0"), RAW("d1\ta\\x41\\n\t{1}\n2\t\\N"),
            RAW("d\t\\N\n\\.\n"), RAW("c"));
    SESSION(RAW("QBEGIN; COPY t FROM STDIN (FORMAT csv, HEADER)\0"),
            RAW("da,b,c\r\n1,\"x\"\"\r\n\",\r\n"), RAW("H"), RAW("fno\0"));
    SESSION(RAW("QBEGIN; COPY t (a) FROM STDIN (FORMAT binary)\0"),
            RAW("dPGCOPY\n\377\r\n\0\0\0\0\0\0\0\0\0\0\1\0\0\0\4\0\0\0\7\377\377"), RAW("c"));
    SESSION(RAW("QCOPY t TO STDOUT (FORMAT csv); COPY (SELECT 1.5) TO STDOUT (FORMAT binary)\0"));
    SESSION(RAW("QBEGIN; DECLARE c CURSOR FOR SUBSCRIBE t; FETCH 1 c\0"));
}

typedef struct Visit {
    Service service;
    Seat *seat;
    int fd;
} Visit;

static void *serve(void *arg) {
    Visit *visit = arg;
    client_serve(&visit->service, visit->seat, visit->fd);
    return NULL;
}

/* Reads until the server has closed the socket, or has had its time. False in the second case. */
static bool read_answer(int fd, Buf *answer) {
    int64_t deadline = clock_monotonic_ns() + STATEMENT_MS * NS_PER_MS;
    while (clock_monotonic_ns() < deadline && poll(&(struct pollfd){fd, POLLIN}, 1, STATEMENT_MS)) {
        ssize_t got = read(fd, buf_reserve(answer, 4 * KB), 4 * KB);
        if (got <= 0) return !got;
        answer->len += (size_t)got;
    }
    return false;
}

static void check_answer(Bytes answer) {
    for (Reader in = reader_of(answer); in.left;) {
        uint8_t type = (uint8_t)reader_be(&in, 1);
        Bytes body = reader_take(&in, reader_be(&in, 4) - 4);
        fuzz_require(!in.failed, "half a message", "");
        fuzz_require(type != 'E' || !memmem(body.ptr, body.len, "\0CXX", 4), "an internal error",
                     "");
    }
}

void fuzz_one(Reader *input, Arena *arena) {
    open_engine("CREATE TABLE t (a int, b text, c int[]); INSERT INTO t VALUES (1, 'a', '{2}');"
                "GRANT SELECT, INSERT ON t TO " GUEST);
    bool is_guest = fuzz_choose(input, 2);
    Buf sent = {.arena = arena}, answer = sent;
    if (is_guest) put_message(&sent, "", RAW(STARTUP));
    buf_add(&sent, reader_take(input, MIN(input->left, (size_t)SENT_BYTES_MAX)));
    int fds[2];
    fuzz_require(!socketpair(AF_UNIX, SOCK_STREAM, 0, fds) &&
                     write(fds[0], buf_cstr(&sent), sent.len) == (ssize_t)sent.len &&
                     !shutdown(fds[0], SHUT_WR),
                 "cannot send", "");
    Roster *roster = roster_new();
    Visit visit = {{&(ListenSocket){.is_loopback = true}, engine, .is_private = is_guest},
                   roster_add(roster, fds[1]),
                   fds[1]};
    Thread thread;
    Error err = {0};
    fuzz_require(thread_start(&thread, "client", serve, &visit, &err), "no thread", err.message);
    if (read_answer(fds[0], &answer) && is_guest) check_answer(buf_bytes(&answer));
    close(fds[0]);
    roster_dismiss(roster);
    thread_join(thread);
    roster_free(roster);
}

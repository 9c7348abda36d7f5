/* cli/demo.c: `freshet demo`: a server on a temporary directory, fed by the shop. */
#include "cli/files.h"
#include "cli/server.h"
#include "cli/shop.h"
#include "cli/sql_client.h"
#include "sources/kafka_source.h"

#include <stdio.h>

#define ORDER_INTERVAL_NS (20 * NS_PER_MS)
#define LOOK_INTERVAL_NS (500 * NS_PER_MS)
#define SHOWN_QUERY "SELECT region, total FROM revenue ORDER BY region"

enum { LOOKS = 6, SQL_TIMEOUT_SECONDS = 60 };

extern const char shop_sql[];
__asm__(".pushsection .rodata\n"
        "shop_sql: .incbin \"sql-examples/shop/sources.sql\"\n"
        ".incbin \"sql-examples/shop/views.sql\"\n"
        ".byte 0\n"
        ".popsection");

typedef struct Demo {
    Server server;
    Shop *shop;
    PGconn *connection;
    Arena arena;
    bool stopped;
} Demo;

static void trade_until(Demo *demo, int64_t deadline_ns) {
    while (!demo->stopped && clock_monotonic_ns() < deadline_ns) {
        shop_trade(demo->shop);
        demo->stopped = server_wait(clock_monotonic_ns() + ORDER_INTERVAL_NS);
    }
}

static bool run_sql(Demo *demo, const char *sql, Reply *reply, Error *err) {
    *reply = sql_run(demo->connection, sql, NULL, SQL_TIMEOUT_SECONDS, &demo->arena);
    if (reply->failed) *err = reply->error;
    return !reply->failed;
}

static bool define_views(Demo *demo, Error *err) {
    const char *connect = arena_printf(
        &demo->arena, "CREATE CONNECTION kafka TO KAFKA (BROKER '%s')", shop_broker(demo->shop));
    Reply reply;
    return run_sql(demo, connect, &reply, err) && run_sql(demo, shop_sql, &reply, err);
}

static bool show_revenue(Demo *demo, Error *err) {
    printf(
        "A shop is sending orders to a Kafka broker at %s.\n"
        "The view `revenue` joins them with customers and sums them by region as they arrive:\n\n"
        "  " SHOWN_QUERY ";\n\n",
        shop_broker(demo->shop));
    Reply reply;
    /* The query waits for the sources, so that the first orders do not. */
    if (!run_sql(demo, "SET real_time_recency = true; " SHOWN_QUERY, &reply, err)) return false;
    for (int look = 0; look < LOOKS && !demo->stopped; look++) {
        trade_until(demo, clock_monotonic_ns() + LOOK_INTERVAL_NS);
        if (!run_sql(demo, SHOWN_QUERY, &reply, err)) return false;
        for (size_t i = 0; i < reply.cells.len; i += 2)
            printf("  %s %8s ", reply.cells.items[i].text, reply.cells.items[i + 1].text);
        if (reply.cells.len) putchar('\n');
    }
    puts("\nThings to try:\n"
         "  SHOW MATERIALIZED VIEWS;\n"
         "  SELECT * FROM top_customers ORDER BY spent DESC;\n"
         "  COPY (SUBSCRIBE revenue) TO STDOUT;\n\n"
         "Ctrl-C stops the demo and deletes its data.");
    return true;
}

static bool present(Demo *demo, Error *err) {
    demo->connection = sql_connect(demo->server.url, NULL, err);
    bool ok = demo->connection && define_views(demo, err) && show_revenue(demo, err);
    PQfinish(demo->connection);
    arena_release(&demo->arena);
    if (!ok) return false;
    server_announce(&demo->server);
    trade_until(demo, NO_DEADLINE);
    return true;
}

static bool run_with_shop(Demo *demo, Error *err) {
    if (!(demo->shop = shop_open(err))) return false;
    /* A real broker ends the wait when a record comes. The mock sits it out. */
    kafka_fetch_wait_ms = "3";
    bool ok = server_start(&demo->server, err);
    if (ok) {
        ok = present(demo, err);
        server_stop(&demo->server);
    }
    shop_close(demo->shop);
    return ok;
}

static int run_demo(const Arguments *arguments) {
    Demo demo = {0};
    Error err;
    if (!server_configure(&demo.server, arguments, &err)) return report_error(&err, EXIT_USAGE);
    char *directory = temp_dir_make(&err);
    if (!directory) return report_error(&err, EXIT_FAILURE);
    demo.server.config.data_dir = directory;
    bool ok = run_with_shop(&demo, &err);
    temp_dir_remove(directory);
    free(directory);
    return ok ? EXIT_SUCCESS : report_error(&err, EXIT_FAILURE);
}

static const Flag *const flags[] = {&listen_flag,       &workers_flag,      &memory_flag,
                                    &memory_limit_flag, &log_format_flag,   &http_flag,
                                    &http_hosts_flag,   &http_timeout_flag, NULL};

const Subcommand demo_subcommand = {
    "demo",
    NULL,
    "Run the server with an embedded Kafka broker, live traffic and example views",
    flags,
    run_demo,
    .details = "It prints where the console is and how to connect. Its data is temporary, and "
               "Ctrl-C deletes it.",
    .example = "demo --listen 127.0.0.1:7000 --http 127.0.0.1:7001"};

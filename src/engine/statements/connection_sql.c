#include "engine/statements/connection_sql.h"

#include "connections/kafka.h"
#include "engine/sql_text.h"
#include "parser/parser.h"
#include "values/quote.h"

static void put_name(Buf *sql, const Catalog *catalog, const Object *object) {
    buf_str(sql, sql_full_name(sql->arena, catalog, object->schema, object->name));
}

const char *connection_sql(const Catalog *catalog, const Object *connection, Arena *arena) {
    Buf sql = {.arena = arena};
    buf_str(&sql, "CREATE CONNECTION ");
    put_name(&sql, catalog, connection);
    buf_str(&sql, " TO ");
    buf_str(&sql, sql_capitals(arena, object_option(connection, CONNECTION_OPTION_TYPE)->value));
    const char *separator = " (";
    for (size_t i = 0; i < connection->options.len; i++) {
        const ObjectOption *option = &connection->options.items[i];
        if (!strcmp(option->name, CONNECTION_OPTION_TYPE) ||
            !strcmp(option->name, CONNECTION_OPTION_UNVALIDATED) ||
            option != object_option(connection, option->name))
            continue;
        buf_str(&sql, separator);
        separator = ", ";
        buf_str(&sql, sql_capitals(arena, option->name));
        buf_str(&sql, option->object ? " SECRET " : " ");
        if (option->object)
            put_name(&sql, catalog, catalog_get(catalog, option->object));
        else if (!strcmp(option->name, KAFKA_OPTION_BROKER))
            quote_literal(bytes_of_str(kafka_brokers(connection, arena)), &sql);
        else
            quote_literal(bytes_of_str(option->value), &sql);
    }
    buf_byte(&sql, ')');
    if (object_option(connection, CONNECTION_OPTION_UNVALIDATED))
        buf_str(&sql, " WITH (VALIDATE = false)");
    return buf_cstr(&sql);
}

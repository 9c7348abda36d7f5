/* engine/statements/create_connection.c: CREATE SECRET and CREATE CONNECTION. */
#include "connections/kafka.h"
#include "connections/registry.h"
#include "engine/statements/options.h"
#include "parser/parser.h"

static bool create_secret(Command *command, Error *err) {
    const AstName *name = &command->statement->name;
    Object *secret;
    if (!ddl_create(command, OBJECT_SECRET, &secret, err)) return false;
    if (!secret) return true;
    Arena *arena = &secret->arena;
    secret->create_sql =
        arena_printf(arena, "CREATE SECRET %s%s%s AS '********'",
                     name->schema ? quote_identifier(arena, name->schema) : "",
                     name->schema ? "." : "", quote_identifier(arena, secret->name));
    object_add_option(secret, SECRET_OPTION_VALUE, command->statement->secret, NO_OBJECT);
    ddl_put(command, secret);
    return true;
}

/* Like other Kafka clients, it also takes several in one string, with commas between. */
static bool is_address_list(const char *text) {
    for (;;) {
        size_t len = strcspn(text, ",");
        const char *colon = memrchr(text, ':', len);
        if (!colon || colon == text || memchr(text, '/', len)) return false;
        char *end;
        long port = strtol(colon + 1, &end, 10);
        if (end != text + len || port < 1 || port > UINT16_MAX) return false;
        if (!*end) return true;
        text = end + 1;
    }
}

static bool add_brokers(Command *command, Object *connection, const char *name,
                        const OptionValue *value, Error *err) {
    size_t count;
    const OptionValue *items = option_items(value, &count);
    for (size_t i = 0; i < count; i++) {
        if (items[i].kind != OPTION_STRING || !is_address_list(items[i].text))
            return option_invalid(name, "written as 'host:port'", err);
        object_add_option(connection, KAFKA_OPTION_BROKER, items[i].text, NO_OBJECT);
    }
    return true;
}

static bool set_protocol(Command *command, Object *connection, const char *name,
                         const OptionValue *value, Error *err) {
    static const char *const choices[] = {"PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL", NULL};
    int choice = option_choice(value, choices);
    if (choice < 0) return option_invalid(name, "PLAINTEXT, SSL, SASL_PLAINTEXT or SASL_SSL", err);
    object_add_option(connection, name, choices[choice], NO_OBJECT);
    return true;
}

static bool set_mechanism(Command *command, Object *connection, const char *name,
                          const OptionValue *value, Error *err) {
    static const char *const choices[] = {"PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512", NULL};
    int choice = option_choice(value, choices);
    if (choice < 0) return option_invalid(name, "'PLAIN', 'SCRAM-SHA-256' or 'SCRAM-SHA-512'", err);
    object_add_option(connection, name, choices[choice], NO_OBJECT);
    return true;
}

/* Written in place, it would show in SHOW CREATE. */
static bool set_secret(Command *command, Object *connection, const char *name,
                       const OptionValue *value, Error *err) {
    if (value->kind != OPTION_SECRET) {
        option_invalid(name, "a secret", err);
        error_hint(err, "Run CREATE SECRET name AS '...', and write SECRET name here.");
        return false;
    }
    const Object *secret = ddl_find(command, &value->name, OBJECT_SECRET, err);
    if (!secret) return false;
    object_add_option(connection, name, NULL, secret->id);
    id_list_add(&connection->arena, &connection->depends_on, secret->id);
    return true;
}

static bool set_text(Command *command, Object *connection, const char *name,
                     const OptionValue *value, Error *err) {
    return value->kind == OPTION_SECRET
               ? set_secret(command, connection, name, value, err)
               : option_store_string(command, connection, name, value, err);
}

static bool set_validate(Command *command, Object *connection, const char *name,
                         const OptionValue *value, Error *err) {
    bool validate;
    if (!option_bool(name, value, &validate, err)) return false;
    if (!validate) object_add_option(connection, CONNECTION_OPTION_UNVALIDATED, "true", NO_OBJECT);
    return true;
}

static bool set_url(Command *command, Object *connection, const char *name,
                    const OptionValue *value, Error *err) {
    return option_store_string(command, connection, name, value, err) &&
           (registry_is_url(value->text) ||
            option_invalid(name, "an http or https URL with no user, password or query", err));
}

static const OptionRule kafka_rules[] = {
    {"broker", add_brokers},
    {"brokers", add_brokers},
    {KAFKA_OPTION_PROTOCOL, set_protocol},
    {KAFKA_OPTION_MECHANISM, set_mechanism},
    {KAFKA_OPTION_USERNAME, set_text},
    {KAFKA_OPTION_PASSWORD, set_secret},
    {CONNECTION_OPTION_AUTHORITY, set_text},
    {CONNECTION_OPTION_CERTIFICATE, set_text},
    {CONNECTION_OPTION_KEY, set_secret},
    {"progress topic", NULL},
};
static const OptionRule registry_rules[] = {
    {REGISTRY_OPTION_URL, set_url},
    {REGISTRY_OPTION_USERNAME, set_text},
    {REGISTRY_OPTION_PASSWORD, set_secret},
    {CONNECTION_OPTION_AUTHORITY, set_text},
    {CONNECTION_OPTION_CERTIFICATE, set_text},
    {CONNECTION_OPTION_KEY, set_secret},
};
static const OptionRule with_rules[] = {{"validate", set_validate}};

static int given(const Object *connection, const char *option) {
    return object_option(connection, option) != NULL;
}

static bool check_kafka(Object *connection, Error *err) {
    int sasl = given(connection, KAFKA_OPTION_MECHANISM) +
               given(connection, KAFKA_OPTION_USERNAME) + given(connection, KAFKA_OPTION_PASSWORD);
    int identity =
        given(connection, CONNECTION_OPTION_CERTIFICATE) + given(connection, CONNECTION_OPTION_KEY);
    bool ssl = identity || given(connection, CONNECTION_OPTION_AUTHORITY);
    if (!given(connection, KAFKA_OPTION_PROTOCOL))
        object_add_option(connection, KAFKA_OPTION_PROTOCOL,
                          sasl  ? "SASL_SSL"
                          : ssl ? "SSL"
                                : "PLAINTEXT",
                          NO_OBJECT);
    const char *protocol = object_option(connection, KAFKA_OPTION_PROTOCOL)->value;
    const char *problem = NULL;
    if (!given(connection, KAFKA_OPTION_BROKER))
        problem = "a Kafka connection needs BROKER or BROKERS";
    else if (strstr(protocol, "SASL") && sasl < 3)
        problem = "SASL needs SASL MECHANISMS, SASL USERNAME and SASL PASSWORD";
    else if (sasl && !strstr(protocol, "SASL"))
        problem = "SASL options need SECURITY PROTOCOL SASL_SSL or SASL_PLAINTEXT";
    else if (ssl && !strstr(protocol, "SSL"))
        problem = "SSL options need SECURITY PROTOCOL SSL or SASL_SSL";
    else if (identity == 1)
        problem = "SSL CERTIFICATE and SSL KEY must be given together";
    return !problem || error_set(err, SQLSTATE_INVALID_OBJECT_DEFINITION, "%s", problem);
}

static bool check_registry(Object *connection, Error *err) {
    const ObjectOption *url = object_option(connection, REGISTRY_OPTION_URL);
    int identity =
        given(connection, CONNECTION_OPTION_CERTIFICATE) + given(connection, CONNECTION_OPTION_KEY);
    bool ssl = identity || given(connection, CONNECTION_OPTION_AUTHORITY);
    const char *problem = NULL;
    if (!url)
        problem = "a schema registry connection needs a URL";
    else if (given(connection, REGISTRY_OPTION_PASSWORD) >
             given(connection, REGISTRY_OPTION_USERNAME))
        problem = "PASSWORD needs a USERNAME";
    else if (ssl && strncmp(url->value, "https:", 6) != 0)
        problem = "SSL options need an https URL";
    else if (identity == 1)
        problem = "SSL CERTIFICATE and SSL KEY must be given together";
    return !problem || error_set(err, SQLSTATE_INVALID_OBJECT_DEFINITION, "%s", problem);
}

static bool try_kafka(Command *command, const Object *connection, Error *err) {
    KafkaConfig config = kafka_config(command->catalog, connection, command->arena);
    return kafka_validate(&config, !given(connection, CONNECTION_OPTION_UNVALIDATED),
                          command->env.cancel, err);
}

static bool try_registry(Command *command, const Object *connection, Error *err) {
    if (given(connection, CONNECTION_OPTION_UNVALIDATED)) return true;
    Arena arena = {0};
    bool ok = registry_validate(
        registry_open(command->catalog, connection, command->env.cancel, &arena), err);
    arena_release(&arena);
    return ok;
}

typedef struct ConnectionType {
    const char *name, *kind; /* The second is for messages. */
    const OptionRule *rules;
    size_t rule_count;
    bool (*check)(Object *connection, Error *err);
    bool (*attempt)(Command *command, const Object *connection, Error *err);
} ConnectionType;

static const ConnectionType connection_types[] = {
    {"kafka", "Kafka connection", kafka_rules, COUNT_OF(kafka_rules), check_kafka, try_kafka},
    {REGISTRY_CONNECTION_TYPE, "schema registry connection", registry_rules,
     COUNT_OF(registry_rules), check_registry, try_registry},
};

static bool try_connection(Command *command, const ConnectionType *type, const Object *connection,
                           Error *err) {
    if (type->attempt(command, connection, err)) return true;
    if (error_is(err, SQLSTATE_CONNECTION_FAILURE) && !*err->hint)
        error_hint(err, "Check the address and the security options, or add "
                        "WITH (VALIDATE = false) to create the connection anyway.");
    return false;
}

static bool create_connection(Command *command, Error *err) {
    const CreateConnection *definition = &command->statement->connection;
    const ConnectionType *type = NULL;
    for (size_t i = 0; i < COUNT_OF(connection_types); i++)
        if (!strcmp(definition->type, connection_types[i].name)) type = &connection_types[i];
    if (!type) {
        error_fill(err, SQLSTATE_FEATURE_NOT_SUPPORTED, "connections to %s are not supported",
                   definition->type);
        error_hint(err, "Use CREATE CONNECTION ... TO KAFKA or TO CONFLUENT SCHEMA REGISTRY.");
        error_position(err, definition->type_offset);
        return false;
    }
    Object *connection;
    if (!ddl_create(command, OBJECT_CONNECTION, &connection, err)) return false;
    if (!connection) return true;
    object_add_option(connection, CONNECTION_OPTION_TYPE, definition->type, NO_OBJECT);
    if (!options_apply(command, connection, &definition->options, type->rules, type->rule_count,
                       type->kind, err) ||
        !options_apply(command, connection, &definition->with, with_rules, COUNT_OF(with_rules),
                       "connection", err) ||
        !type->check(connection, err) || !try_connection(command, type, connection, err))
        return false;
    ddl_put(command, connection);
    return true;
}

const StatementClass create_secret_class = {"CREATE SECRET", ACCESS_DDL, .run = create_secret};
const StatementClass create_connection_class = {"CREATE CONNECTION", ACCESS_DDL,
                                                .run = create_connection};

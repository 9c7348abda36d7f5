#include "engine/statements/connection_types.h"

#include "connections/kafka.h"
#include "connections/postgres.h"
#include "connections/registry.h"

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

static bool set_url(Command *command, Object *connection, const char *name,
                    const OptionValue *value, Error *err) {
    return option_store_string(command, connection, name, value, err) &&
           (registry_is_url(value->text) ||
            option_invalid(name, "an http or https URL with no user, password or query", err));
}

/* libpq would take a path for a local socket, and a comma for a list. */
static bool set_host(Command *command, Object *connection, const char *name,
                     const OptionValue *value, Error *err) {
    return option_store_string(command, connection, name, value, err) &&
           (!strpbrk(value->text, "/@, ") || option_invalid(name, "one name or address", err));
}

static bool set_port(Command *command, Object *connection, const char *name,
                     const OptionValue *value, Error *err) {
    bool has_text = value->kind == OPTION_NUMBER || value->kind == OPTION_STRING;
    char *end = NULL;
    long port = has_text ? strtol(value->text, &end, 10) : 0;
    if (port < 1 || port > UINT16_MAX || *end)
        return option_invalid(name, "a number from 1 to 65535", err);
    object_add_option(connection, name, value->text, NO_OBJECT);
    return true;
}

static bool set_name(Command *command, Object *connection, const char *name,
                     const OptionValue *value, Error *err) {
    if (value->kind != OPTION_NAME) return option_store_text(command, connection, name, value, err);
    object_add_option(connection, name, value->text, NO_OBJECT);
    return true;
}

static bool set_ssl_mode(Command *command, Object *connection, const char *name,
                         const OptionValue *value, Error *err) {
    static const char *const choices[] = {"disable",   "prefer",      "require",
                                          "verify-ca", "verify-full", NULL};
    int choice = option_choice(value, choices);
    if (choice < 0)
        return option_invalid(name, "'disable', 'prefer', 'require', 'verify-ca' or 'verify-full'",
                              err);
    object_add_option(connection, name, choices[choice], NO_OBJECT);
    return true;
}

static const OptionRule kafka_rules[] = {
    {"broker", add_brokers},
    {"brokers", add_brokers},
    {KAFKA_OPTION_PROTOCOL, set_protocol},
    {KAFKA_OPTION_MECHANISM, set_mechanism},
    {KAFKA_OPTION_USERNAME, option_store_text},
    {KAFKA_OPTION_PASSWORD, option_store_secret},
    {CONNECTION_OPTION_AUTHORITY, option_store_text},
    {CONNECTION_OPTION_CERTIFICATE, option_store_text},
    {CONNECTION_OPTION_KEY, option_store_secret},
    {KAFKA_OPTION_PROGRESS_TOPIC, option_store_topic},
};
static const OptionRule registry_rules[] = {
    {REGISTRY_OPTION_URL, set_url},
    {REGISTRY_OPTION_USERNAME, option_store_text},
    {REGISTRY_OPTION_PASSWORD, option_store_secret},
    {CONNECTION_OPTION_AUTHORITY, option_store_text},
    {CONNECTION_OPTION_CERTIFICATE, option_store_text},
    {CONNECTION_OPTION_KEY, option_store_secret},
};
static const OptionRule postgres_rules[] = {
    {POSTGRES_OPTION_HOST, set_host},
    {POSTGRES_OPTION_PORT, set_port},
    {POSTGRES_OPTION_USER, set_name},
    {POSTGRES_OPTION_PASSWORD, option_store_secret},
    {POSTGRES_OPTION_DATABASE, set_name},
    {POSTGRES_OPTION_SSL_MODE, set_ssl_mode},
    {CONNECTION_OPTION_AUTHORITY, option_store_text},
    {CONNECTION_OPTION_CERTIFICATE, option_store_text},
    {CONNECTION_OPTION_KEY, option_store_secret},
};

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

static bool check_postgres(Object *connection, Error *err) {
    int identity =
        given(connection, CONNECTION_OPTION_CERTIFICATE) + given(connection, CONNECTION_OPTION_KEY);
    bool ssl = identity || given(connection, CONNECTION_OPTION_AUTHORITY);
    if (!given(connection, POSTGRES_OPTION_SSL_MODE))
        object_add_option(connection, POSTGRES_OPTION_SSL_MODE, ssl ? "verify-full" : "prefer",
                          NO_OBJECT);
    const char *mode = object_option(connection, POSTGRES_OPTION_SSL_MODE)->value;
    const char *problem = NULL;
    if (!given(connection, POSTGRES_OPTION_HOST) || !given(connection, POSTGRES_OPTION_USER) ||
        !given(connection, POSTGRES_OPTION_DATABASE))
        problem = "a PostgreSQL connection needs HOST, USER and DATABASE";
    else if (ssl && (!strcmp(mode, "disable") || !strcmp(mode, "prefer")))
        problem = "SSL options need SSL MODE 'require', 'verify-ca' or 'verify-full'";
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

static bool try_postgres(Command *command, const Object *connection, Error *err) {
    if (given(connection, CONNECTION_OPTION_UNVALIDATED)) return true;
    PostgresConfig config = postgres_config(command->catalog, connection, command->arena);
    PostgresClient *client = postgres_open(&config, POSTGRES_SQL, command->env.cancel, err);
    bool ok = client;
    postgres_close(client);
    return ok;
}

static const ConnectionType connection_types[] = {
    {"kafka", "Kafka connection", kafka_rules, COUNT_OF(kafka_rules), check_kafka, try_kafka},
    {REGISTRY_CONNECTION_TYPE, "schema registry connection", registry_rules,
     COUNT_OF(registry_rules), check_registry, try_registry},
    {POSTGRES_CONNECTION_TYPE, "PostgreSQL connection", postgres_rules, COUNT_OF(postgres_rules),
     check_postgres, try_postgres},
};

const ConnectionType *connection_type_find(const char *name, Error *err) {
    for (size_t i = 0; i < COUNT_OF(connection_types); i++)
        if (!strcmp(name, connection_types[i].name)) return &connection_types[i];
    error_fill(err, SQLSTATE_FEATURE_NOT_SUPPORTED, "connections to %s are not supported", name);
    error_hint(err,
               "Use CREATE CONNECTION ... TO KAFKA, TO POSTGRES or TO CONFLUENT SCHEMA REGISTRY.");
    return NULL;
}

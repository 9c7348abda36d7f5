/* engine/statements/source_kinds.h: each connector's part of CREATE SOURCE. */
#pragma once

#include "engine/statements/options.h"
#include "sources/options.h"

typedef enum SourceClause {
    CLAUSE_COLUMNS = 1,
    CLAUSE_FORMAT = 2,
    CLAUSE_INCLUDE = 4,
    CLAUSE_ENVELOPE = 8,
    CLAUSE_TABLES = 16,
} SourceClause;

typedef struct SourceKind {
    const char *connector; /* As in CreateSource, and the name of its Connector. */
    unsigned clauses;      /* Those that it takes; the rest are refused before `define`. */
    /* Gives `source` its columns or subsources, and its own options. The caller has applied the
     * WITH options, and puts it in the catalog afterwards. */
    bool (*define)(Command *command, Object *source, Error *err);
} SourceKind;

/* CREATE SOURCE itself; and what it does under sources_as_tables. */
MUST_USE bool source_create(Command *command, const SourceKind *kind, Error *err);
MUST_USE bool source_stand_in(Command *command, const SourceKind *kind, Error *err);

extern const SourceKind webhook_source_kind;
extern const SourceKind kafka_source_kind;
extern const SourceKind generator_source_kind;
extern const SourceKind postgres_source_kind;

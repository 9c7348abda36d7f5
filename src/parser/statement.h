/* parser/statement.h: statements as they were written. The rules of ast.h hold here too. */
#pragma once

#include "parser/ast.h"

typedef struct Statement Statement;
typedef LIST(AstName) AstNameList;

/* An expression that the catalog stores as SQL. `expr` is NULL if there is none. */
typedef struct SourceExpr {
    Ast *expr;
    TextRange range;
} SourceExpr;

typedef enum OptionKind {
    OPTION_NONE,   /* A bare name, such as SNAPSHOT. */
    OPTION_STRING, /* `text` */
    OPTION_NUMBER, /* `text`, with any minus sign. */
    OPTION_NAME,   /* `name`, and its last part in `text`: true, skip, csv, public.t, or "*". */
    OPTION_SECRET, /* SECRET `name` */
    OPTION_LIST,   /* (`items`) or [`items`] */
    OPTION_PART,   /* `items[0]` OF `items[1]` */
} OptionKind;

typedef struct OptionValue OptionValue;
typedef LIST(OptionValue) OptionValueList;
struct OptionValue {
    OptionKind kind;
    const char *text;
    AstName name;
    OptionValueList items;
    int offset;
};

/* `name` is the option's words in lower case, joined by single spaces: "group id prefix",
 * "retain history for". With no `=`, a last bare word counts as part of the name ("snapshot false",
 * "on error skip"), since only the reader knows which names exist: option_named tells them apart.
 * COPY and EXPLAIN have one-word names, so there the parser has done that. */
typedef struct Option {
    const char *name;
    OptionValue value;
    int offset;
} Option;
typedef LIST(Option) OptionList;

/* Whether `option` is called `name`; if so, sets `value`, which borrows from the option. */
bool option_named(const Option *option, const char *name, OptionValue *value);

typedef enum ObjectType {
    OBJECT_TYPE_TABLE,
    OBJECT_TYPE_VIEW,
    OBJECT_TYPE_MATERIALIZED_VIEW,
    OBJECT_TYPE_SOURCE,
    OBJECT_TYPE_SINK,
    OBJECT_TYPE_INDEX,
    OBJECT_TYPE_SCHEMA,
    OBJECT_TYPE_CONNECTION,
    OBJECT_TYPE_SECRET,
    OBJECT_TYPE_FUNCTION,
    OBJECT_TYPE_SEQUENCE,
} ObjectType;

typedef enum ConstraintType {
    CONSTRAINT_TYPE_PRIMARY_KEY,
    CONSTRAINT_TYPE_UNIQUE,
    CONSTRAINT_TYPE_CHECK,
} ConstraintType;

/* Foreign keys, generated columns and deferred constraints are refused by the parser. */
typedef struct ConstraintDef {
    ConstraintType type;
    const char *name;   /* From CONSTRAINT name. */
    StringList columns; /* For a CHECK, the column that it was written on, if any. */
    bool nulls_not_distinct;
    SourceExpr check;
    int offset;
} ConstraintDef;

typedef enum IdentityMode {
    IDENTITY_MODE_NONE,
    IDENTITY_MODE_ALWAYS,
    IDENTITY_MODE_BY_DEFAULT,
} IdentityMode;

typedef struct ColumnDef {
    const char *name;
    AstType *type; /* May be serial, bigserial and so on. */
    bool not_null; /* Only if written. */
    SourceExpr default_value;
    IdentityMode identity;
    OptionList identity_options; /* "start", "increment", "minvalue", "no cycle" and so on. */
    AstName collation;
    int offset;
} ColumnDef;

/* WATERMARK FOR `column` AS `value` */
typedef struct WatermarkDef {
    const char *column;
    SourceExpr value;
    int offset;
} WatermarkDef;

/* Keys and checks written on a column are moved to `constraints`, in the order written. */
typedef struct TableDef {
    LIST(ColumnDef) columns;
    LIST(ConstraintDef) constraints;
    WatermarkDef *watermark; /* NULL for none. */
    OptionList options;
} TableDef;

typedef enum TableChangeKind {
    TABLE_ADD_COLUMN,      /* `added` */
    TABLE_ADD_CONSTRAINT,  /* `added` */
    TABLE_DROP_CONSTRAINT, /* `name` */
    TABLE_SET_DEFAULT,     /* The column `name`; `value`, which is empty for DROP DEFAULT. */
    TABLE_SET_NOT_NULL,    /* The column `name`. */
    TABLE_DROP_NOT_NULL,   /* The column `name`. */
    TABLE_SET_OPTIONS,     /* `added` */
} TableChangeKind;

/* One action of an ALTER TABLE. */
typedef struct TableChange {
    TableChangeKind kind;
    const char *name;
    TableDef added;
    SourceExpr value;
    bool optional; /* IF EXISTS or IF NOT EXISTS. */
} TableChange;
typedef LIST(TableChange) TableChangeList;

typedef struct CreateConnection {
    const char *type; /* "kafka", "postgres", "confluent schema registry": any words. */
    int type_offset;
    OptionList options, with;
} CreateConnection;

typedef enum FormatType {
    FORMAT_TYPE_NONE,
    FORMAT_TYPE_JSON,
    FORMAT_TYPE_TEXT,
    FORMAT_TYPE_BYTES,
    FORMAT_TYPE_CSV,
    FORMAT_TYPE_AVRO,
    FORMAT_TYPE_PROTOBUF,
} FormatType;

typedef struct FormatDef {
    FormatType type;
    int csv_columns; /* 0 if not given. */
    const char *delimiter;
    AstName registry;
    const char *schema, *message;
    int offset;
    bool array; /* A webhook's JSON ARRAY. */
} FormatDef;

typedef enum IncludeType {
    INCLUDE_TYPE_KEY,
    INCLUDE_TYPE_PARTITION,
    INCLUDE_TYPE_OFFSET,
    INCLUDE_TYPE_TIMESTAMP,
    INCLUDE_TYPE_HEADERS,
    INCLUDE_TYPE_HEADER,
} IncludeType;

typedef struct IncludeDef {
    IncludeType type;
    const char *header, *alias;
    int offset;
} IncludeDef;
typedef LIST(IncludeDef) IncludeDefList;

typedef enum EnvelopeType {
    ENVELOPE_TYPE_NONE,
    ENVELOPE_TYPE_UPSERT,
    ENVELOPE_TYPE_DEBEZIUM,
    ENVELOPE_TYPE_CHANGES,
} EnvelopeType;

typedef struct SourceTable {
    AstName upstream;
    const char *alias; /* NULL for none. */
} SourceTable;

/* FOR ALL TABLES or FOR TABLES (…). With neither, it is all zero. */
typedef struct SourceTables {
    bool all;
    LIST(SourceTable) named;
    int offset;
} SourceTables;

typedef enum CheckInputType {
    CHECK_INPUT_BODY,
    CHECK_INPUT_HEADERS,
    CHECK_INPUT_SECRET,
} CheckInputType;

typedef struct CheckInput {
    CheckInputType type;
    const char *name; /* In the condition: its alias, or else "body", "headers" or the secret's. */
    bool bytes;
    AstName secret;
    int offset;
} CheckInput;
typedef LIST(CheckInput) CheckInputList;

/* CHECK (WITH (`inputs`) `condition`) */
typedef struct WebhookCheck {
    CheckInputList inputs;
    SourceExpr condition;
} WebhookCheck;

/* The grammar lets any connector that has a CONNECTION have formats, includes, an envelope and
 * tables, and a webhook any format. */
typedef struct CreateSource {
    TableDef table;
    const char *connector; /* The word before CONNECTION, "webhook" or "load-generator". */
    const char *generator;
    AstName connection;
    OptionList options;
    FormatDef key_format, value_format; /* A lone FORMAT sets only the value's. */
    IncludeDefList includes;
    EnvelopeType envelope;
    SourceTables tables;
    WebhookCheck check;
    OptionList with;
} CreateSource;

typedef struct CreateSink {
    AstName relation;
    const char *connector; /* "kafka" */
    AstName connection;    /* Its `name` is NULL if there is none. */
    OptionList options;
    OptionList headers; /* HEADER 'name' = value, with the name as it was written. */
    StringList key;
    bool not_enforced;
    FormatDef format;
    bool has_envelope;
    EnvelopeType envelope;
    OptionList with;
    int connector_offset, key_offset;
} CreateSink;

/* CREATE VIEW, CREATE MATERIALIZED VIEW and CREATE TABLE AS. */
typedef struct CreateView {
    StringList columns;
    OptionList with;
    AstQuery *query;
    TextRange query_range;
    bool no_data, emits_on_close;
} CreateView;

typedef struct IndexKey {
    SourceExpr key; /* A plain column is an AST_COLUMN. */
    bool descending;
    AstNulls nulls;
} IndexKey;
typedef LIST(IndexKey) IndexKeyList;

typedef struct CreateIndex {
    AstName relation;
    bool unique, nulls_not_distinct;
    bool is_default; /* CREATE DEFAULT INDEX: no keys. */
    const char *method;
    IndexKeyList keys;
    StringList included;
    SourceExpr where;
} CreateIndex;

typedef struct FunctionParam {
    const char *name;
    AstType *type;
    SourceExpr default_value;
} FunctionParam;
typedef LIST(FunctionParam) FunctionParamList;

/* The language is SQL; the parser refuses others. */
typedef struct CreateFunction {
    FunctionParamList params;
    AstType *returns; /* NULL with RETURNS TABLE or OUT parameters. */
    bool returns_set;
    AstColumnList returns_columns; /* RETURNS TABLE (…), or the OUT parameters. */
    bool strict;
    const char *volatility; /* "immutable", "stable", "volatile" or NULL. */
    const char *body;       /* AS 'body', not yet parsed; or else */
    SourceExpr result;      /* RETURN expr */
} CreateFunction;

typedef struct CreateSequence {
    AstType *type;      /* NULL for bigint. */
    OptionList options; /* As an identity column's. */
} CreateSequence;

typedef struct AlterConnection {
    OptionList set, reset; /* Of all its actions; DROP is RESET. */
    OptionList with;
} AlterConnection;

typedef enum AlterSourceAction {
    ALTER_SOURCE_PAUSE,
    ALTER_SOURCE_RESUME,
    ALTER_SOURCE_SKIP,
} AlterSourceAction;

typedef struct DropTarget {
    AstName name;
    bool has_params; /* DROP FUNCTION f(…) */
    FunctionParamList params;
} DropTarget;
typedef LIST(DropTarget) DropTargetList;

typedef struct Drop {
    ObjectType type;
    DropTargetList targets;
    bool cascade;
} Drop;

typedef struct Truncate {
    AstNameList tables;
    bool restart_identity, cascade;
} Truncate;

typedef struct Lock {
    AstNameList tables;
    bool access_share; /* The weakest mode, which a plain SELECT takes in PostgreSQL. */
} Lock;

/* VACUUM and ANALYZE. */
typedef struct Maintain {
    AstNameList relations;
    bool vacuum;
} Maintain;

/* A column that a statement writes. */
typedef struct ColumnName {
    const char *name;
    int offset;
} ColumnName;
typedef LIST(ColumnName) ColumnNameList;

/* SET a = value has one column. SET (a, b) = (x, y) is split into such assignments. Only
 * SET (a, …) = (SELECT …) has `from_query` set, with an AST_SUBQUERY as its value. */
typedef struct Assignment {
    ColumnNameList columns;
    Ast *value; /* May be AST_DEFAULT. */
    bool from_query;
} Assignment;
typedef LIST(Assignment) AssignmentList;

typedef struct OnConflict {
    IndexKeyList keys;
    Ast *keys_where;
    const char *constraint;
    AssignmentList assignments; /* Empty for DO NOTHING. */
    Ast *where;
    int offset;
} OnConflict;

typedef enum Overriding { OVERRIDING_NONE, OVERRIDING_SYSTEM, OVERRIDING_USER } Overriding;

/* INSERT, UPDATE and DELETE. */
typedef struct Modify {
    AstWith *with;
    const char *alias;
    ColumnNameList columns;     /* INSERT */
    Overriding overriding;      /* INSERT */
    AstQuery *query;            /* INSERT; NULL for DEFAULT VALUES. */
    OnConflict *on_conflict;    /* INSERT */
    AssignmentList assignments; /* UPDATE */
    AstFromList from;           /* UPDATE … FROM, DELETE … USING */
    Ast *where;
    AstTargetList returning;
} Modify;

/* SHOW TABLES and its kin, SHOW COLUMNS and SHOW CREATE. */
typedef struct Show {
    ObjectType type;
    AstName schema;   /* FROM schema, in `name`. */
    AstName relation; /* SHOW INDEXES {ON | FROM} relation */
    const char *like;
} Show;

/* SET, RESET and SHOW of a setting. TIME ZONE, NAMES, SCHEMA, TRANSACTION ISOLATION LEVEL and
 * SESSION AUTHORIZATION become the settings' names. */
typedef struct SetVariable {
    const char *name;       /* In lower case unless quoted, with any dots. NULL for ALL. */
    OptionValueList values; /* Strings, numbers and names. Empty for DEFAULT. */
    bool local;
} SetVariable;

typedef enum IsolationMode {
    ISOLATION_MODE_UNSET,
    ISOLATION_MODE_READ_UNCOMMITTED,
    ISOLATION_MODE_READ_COMMITTED,
    ISOLATION_MODE_REPEATABLE_READ,
    ISOLATION_MODE_SERIALIZABLE,
} IsolationMode;

typedef enum AccessMode {
    ACCESS_MODE_UNSET,
    ACCESS_MODE_READ_ONLY,
    ACCESS_MODE_READ_WRITE,
} AccessMode;

typedef struct TransactionControl {
    IsolationMode isolation;
    AccessMode access;
    bool start;   /* Spelled START TRANSACTION, which has its own command tag. */
    bool session; /* SET SESSION CHARACTERISTICS AS TRANSACTION */
    bool chain;   /* AND CHAIN */
} TransactionControl;

typedef struct Explain {
    OptionList options;   /* ANALYZE and VERBOSE without parentheses are here too. */
    Statement *statement; /* NULL for EXPLAIN [MATERIALIZED] VIEW `name`. */
} Explain;

typedef struct Declare {
    Statement *statement; /* A SELECT or SUBSCRIBE. */
    bool binary, scroll, hold;
} Declare;

/* Forwards only: the parser refuses other directions. */
typedef struct Fetch {
    int64_t count; /* 1 if none was given. */
    bool has_count, all;
    OptionList with;
} Fetch;

typedef LIST(AstType *) AstTypeList;

typedef struct Prepare {
    AstTypeList types;
    Statement *statement;
} Prepare;

typedef struct Subscribe {
    AstQuery *query; /* NULL for the relation `name`. */
    EnvelopeType envelope;
    ColumnNameList key;
    AstSortList order; /* WITHIN TIMESTAMP ORDER BY */
    OptionList with;
    Ast *as_of, *up_to;
} Subscribe;

/* Always with the client: the parser refuses files and programs. Old-style options get the new
 * names: CSV is "format" csv, FORCE QUOTE is "force_quote". */
typedef struct Copy {
    Statement *statement; /* COPY (…); NULL for the relation `name`. */
    ColumnNameList columns;
    bool from;
    OptionList options;
    Ast *where;
} Copy;

typedef enum RoleNameKind { ROLE_NAMED, ROLE_CURRENT, ROLE_OF_SESSION } RoleNameKind;

typedef struct RoleName {
    const char *name;
    RoleNameKind kind;
    int offset;
} RoleName;
typedef LIST(RoleName) RoleNameList;

/* LOGIN, PASSWORD 'text', PASSWORD NULL, or "role" and "in role" with their lists. */
typedef struct RoleOption {
    const char *name;
    int offset;
    bool has_value;
    const char *value;
    RoleNameList roles;
} RoleOption;
typedef LIST(RoleOption) RoleOptionList;

typedef struct RoleDef {
    RoleName name;
    RoleOptionList options;
    bool is_user; /* CREATE USER, which implies LOGIN. */
} RoleDef;

/* GRANT and REVOKE. */
typedef struct GrantDef {
    StringList words; /* Privileges, or none for ALL; or the roles to be members of. */
    ObjectType type;
    DropTargetList targets;
    bool in_schemas; /* The targets are schemas, and it is for all their objects of `type`. */
    RoleNameList grantees;
    bool revoke;
} GrantDef;

typedef struct OwnerChange {
    ObjectType type;
    DropTarget target;
    RoleName owner;
} OwnerChange;

typedef struct Rename {
    ObjectType type;
    const char *column; /* NULL to rename the object itself. */
    const char *to;
    const char *schema;    /* SET SCHEMA, in place of `to`. */
    const char *swap_with; /* ALTER SCHEMA … SWAP WITH, in place of `to`. */
    DropTarget target;     /* The statement's name, with a function's parameters. */
} Rename;

typedef struct Comment {
    ObjectType type;
    DropTarget target;
    const char *column;
    const char *text; /* NULL to remove it. */
} Comment;

/* Beside each kind, what Statement.name names and which member of the union is set. */
typedef enum StatementKind {
    STATEMENT_SELECT,                   /* select */
    STATEMENT_INSERT,                   /* The table; modify */
    STATEMENT_UPDATE,                   /* The table; modify */
    STATEMENT_DELETE,                   /* The table; modify */
    STATEMENT_TRUNCATE,                 /* truncate */
    STATEMENT_LOCK,                     /* lock */
    STATEMENT_MAINTAIN,                 /* maintain */
    STATEMENT_COPY,                     /* The relation; copy */
    STATEMENT_SUBSCRIBE,                /* The relation; subscribe */
    STATEMENT_CREATE_SCHEMA,            /* The new object, as for every CREATE. */
    STATEMENT_CREATE_SECRET,            /* secret */
    STATEMENT_CREATE_CONNECTION,        /* connection */
    STATEMENT_CREATE_SOURCE,            /* source */
    STATEMENT_CREATE_SINK,              /* sink */
    STATEMENT_CREATE_TABLE,             /* table */
    STATEMENT_CREATE_TABLE_AS,          /* view */
    STATEMENT_CREATE_VIEW,              /* view */
    STATEMENT_CREATE_MATERIALIZED_VIEW, /* view */
    STATEMENT_CREATE_INDEX,             /* The index, if it is given a name; index */
    STATEMENT_CREATE_FUNCTION,          /* function */
    STATEMENT_CREATE_SEQUENCE,          /* sequence */
    STATEMENT_RESTART_SEQUENCE,         /* The sequence; restart_at, or NULL for its start. */
    STATEMENT_ALTER_TABLE,              /* The table; changes */
    STATEMENT_ALTER_MATERIALIZED_VIEW,  /* The view; options, from SET (…) */
    STATEMENT_ALTER_SECRET,             /* The secret; secret */
    STATEMENT_ALTER_CONNECTION,         /* The connection; alter_connection */
    STATEMENT_SET_SINK_RELATION,        /* The sink; sink.relation */
    STATEMENT_SET_SOURCE_OPTIONS,       /* The source; options, from SET (…) */
    STATEMENT_ALTER_SINK,               /* The sink; options */
    STATEMENT_ALTER_SOURCE,             /* The source; alter_source */
    STATEMENT_ADD_SOURCE_COLUMN,        /* The source; table */
    STATEMENT_RETRY_DEAD_LETTERS,       /* The source. */
    STATEMENT_DROP,                     /* drop */
    STATEMENT_CREATE_ROLE,              /* role */
    STATEMENT_ALTER_ROLE,               /* role */
    STATEMENT_DROP_ROLE,                /* roles */
    STATEMENT_GRANT,                    /* grant */
    STATEMENT_GRANT_ROLE,               /* grant */
    STATEMENT_ALTER_OWNER,              /* owner */
    STATEMENT_RENAME,                   /* The object; rename */
    STATEMENT_COMMENT,                  /* comment */
    STATEMENT_REFRESH,                  /* The view. */
    STATEMENT_SUSPEND,                  /* The view. */
    STATEMENT_VERIFY,                   /* The view. */
    STATEMENT_EXPLAIN,                  /* The view; explain */
    STATEMENT_SHOW_OBJECTS,             /* show */
    STATEMENT_SHOW_COLUMNS,             /* The relation; show.like */
    STATEMENT_SHOW_CREATE,              /* The object; show.type */
    STATEMENT_SHOW,                     /* set.name */
    STATEMENT_SET,                      /* set */
    STATEMENT_RESET,                    /* set.name */
    STATEMENT_DISCARD,                  /* "all", "plans", "sequences" or "temp". */
    STATEMENT_BEGIN,                    /* transaction */
    STATEMENT_SET_TRANSACTION,          /* transaction */
    STATEMENT_COMMIT,                   /* transaction.chain */
    STATEMENT_ROLLBACK,                 /* transaction.chain */
    STATEMENT_SAVEPOINT,                /* The savepoint. */
    STATEMENT_RELEASE,                  /* The savepoint. */
    STATEMENT_ROLLBACK_TO,              /* The savepoint. */
    STATEMENT_DECLARE,                  /* The cursor; declare */
    STATEMENT_FETCH,                    /* The cursor; fetch */
    STATEMENT_MOVE,                     /* The cursor; fetch */
    STATEMENT_CLOSE,                    /* The cursor, or none for ALL. */
    STATEMENT_PREPARE,                  /* The prepared statement; prepare */
    STATEMENT_EXECUTE,                  /* The prepared statement; arguments */
    STATEMENT_DEALLOCATE,               /* The prepared statement, or none for ALL. */
    STATEMENT_UNLISTEN,
    STATEMENT_CHECKPOINT,
    STATEMENT_BACKUP,
} StatementKind;

struct Statement {
    StatementKind kind;
    TextRange range; /* Without the semicolon. Set for nested statements too. */
    int param_count; /* The highest $n in an outermost statement. */
    AstName name;
    bool if_exists, if_not_exists, or_replace, temporary;
    const char *cluster; /* IN CLUSTER */
    Ast *as_of;          /* A SELECT's. */
    union {
        AstQuery *select;
        Modify modify;
        Truncate truncate;
        Lock lock;
        Maintain maintain;
        Copy copy;
        Subscribe subscribe;
        const char *secret;
        CreateConnection connection;
        CreateSource source;
        CreateSink sink;
        TableDef table;
        TableChangeList changes;
        CreateView view;
        CreateIndex index;
        CreateFunction function;
        CreateSequence sequence;
        const char *restart_at;
        OptionList options;
        AlterConnection alter_connection;
        AlterSourceAction alter_source;
        Drop drop;
        RoleDef role;
        RoleNameList roles;
        GrantDef grant;
        OwnerChange owner;
        Rename rename;
        Comment comment;
        Explain explain;
        Show show;
        SetVariable set;
        TransactionControl transaction;
        Declare declare;
        Fetch fetch;
        Prepare prepare;
        AstList arguments;
    };
};
typedef LIST(Statement *) StatementList;

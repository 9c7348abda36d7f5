/* parser/ast.h: expressions and queries as they were written.
 * Contract:  names are folded and cut to 63 bytes. An absent part is NULL or an empty list. Each
 *            `offset` is the byte that PostgreSQL would point at in an error. No tree is deeper
 *            than AST_MAX_DEPTH nodes. No node is shared.
 * Ownership: everything lives in the arena given to the parser; nothing points into the text. */
#pragma once

#include "base/arena.h"

enum { AST_MAX_DEPTH = 2000 };

typedef struct Ast Ast;
typedef struct AstQuery AstQuery;
typedef struct AstFrom AstFrom;
typedef LIST(Ast *) AstList;

/* The bytes [start, end) of the parsed text, from a first token to a last. */
typedef struct TextRange {
    int start, end;
} TextRange;

/* [[database.]schema.]name */
typedef struct AstName {
    const char *database, *schema, *name;
    int offset;
} AstName;

/* The standard's spellings become pg_type names in pg_catalog: `double precision` is float8, `int`
 * is int4, `char` is bpchar(1). An interval's modifiers are its INTERVAL_ bits, then any precision.
 */
typedef struct AstType {
    AstName name;
    IntList modifiers;
    bool array;
} AstType;

typedef enum AstNulls { AST_NULLS_DEFAULT, AST_NULLS_FIRST, AST_NULLS_LAST } AstNulls;

typedef struct AstSort {
    Ast *expr;
    bool descending; /* Also for USING >. */
    AstNulls nulls;
} AstSort;
typedef LIST(AstSort) AstSortList;

typedef enum AstFrameMode { AST_FRAME_RANGE, AST_FRAME_ROWS, AST_FRAME_GROUPS } AstFrameMode;

typedef enum AstBoundKind {
    AST_BOUND_UNBOUNDED_PRECEDING,
    AST_BOUND_PRECEDING,
    AST_BOUND_CURRENT_ROW,
    AST_BOUND_FOLLOWING,
    AST_BOUND_UNBOUNDED_FOLLOWING,
} AstBoundKind;

typedef struct AstBound {
    AstBoundKind kind;
    Ast *distance; /* For PRECEDING and FOLLOWING. */
    int offset;
} AstBound;

typedef enum AstExclude {
    AST_EXCLUDE_NO_OTHERS,
    AST_EXCLUDE_CURRENT_ROW,
    AST_EXCLUDE_GROUP,
    AST_EXCLUDE_TIES,
} AstExclude;

/* The parser has refused bounds in an impossible order. */
typedef struct AstFrame {
    AstFrameMode mode;
    AstBound start, end;
    AstExclude exclude;
} AstFrame;

typedef struct AstWindow {
    const char *name; /* In a WINDOW clause, the name being defined. */
    const char *base; /* The window that this one refers to or extends. */
    bool bare;        /* OVER w, as against OVER (w): the base's frame is taken too. */
    AstList partition;
    AstSortList order;
    AstFrame *frame;
    int offset;
} AstWindow;
typedef LIST(AstWindow *) AstWindowList;

typedef struct AstCall {
    bool star;         /* count(*) */
    bool distinct;     /* count(DISTINCT x) */
    bool variadic;     /* The last argument is marked VARIADIC. */
    bool within_group; /* `order` came from WITHIN GROUP. */
    AstSortList order;
    Ast *filter;
    AstWindow *over;
} AstCall;

/* Syntax that has no kind of its own is rewritten, with calls qualified by pg_catalog:
 *   a NOT IN …, a NOT BETWEEN …, IS NOT …   the same kind with `negated` set
 *   a [NOT] LIKE b, a [NOT] ILIKE b         ~~ !~~ ~~* !~~*, with like_escape(b, e) for ESCAPE
 *   a [NOT] SIMILAR TO b [ESCAPE e]         ~ or !~ on similar_to_escape(b [, e])
 *   a != b                                  <>
 *   a AT TIME ZONE z                        timezone(z, a)
 *   (a, b) OVERLAPS (c, d)                  overlaps(a, b, c, d)
 *   EXTRACT(f FROM a)                       extract('f', a)
 *   POSITION(a IN b)                        position(b, a)
 *   SUBSTRING, OVERLAY, TRIM                substring, overlay, btrim, ltrim, rtrim
 *   NORMALIZE(a, NFD), a IS NFD NORMALIZED  normalize(a, 'NFD'), is_normalized(a, 'NFD')
 *   COLLATION FOR (a)                       pg_collation_for(a)
 *   type 'text', INTERVAL '1' DAY           AST_CAST of AST_STRING
 *   a IN (query)                            AST_ANY with operator = */
typedef enum AstKind {
    AST_NULL,
    AST_BOOL,        /* `integer` is 0 or 1. */
    AST_INTEGER,     /* `integer` and `text`: digits that fit int8. A minus sign is folded in. */
    AST_NUMBER,      /* `text`: any other number. A minus sign is folded in. */
    AST_STRING,      /* `text` */
    AST_BIT_STRING,  /* `text`: 'b' or 'x', then the digits. */
    AST_PARAM,       /* $`integer` */
    AST_DEFAULT,     /* Parsed as an expression anywhere; the binder says where it is allowed. */
    AST_COLUMN,      /* `names`: one or more, as in a.b.c */
    AST_STAR,        /* `names`.*, with none for a bare star; or (args[0]).* */
    AST_FIELD,       /* (args[0]).`text` */
    AST_SUBSCRIPT,   /* args[0][…][…]: see `subscripts`. */
    AST_OPERATOR,    /* `name` on two args, or one for a prefix operator. */
    AST_AND,         /* Two or more args. */
    AST_OR,          /* Two or more args. */
    AST_NOT,         /* args[0] */
    AST_IS_NULL,     /* args[0] IS [`negated`] NULL */
    AST_IS_TRUE,     /* Likewise. */
    AST_IS_FALSE,    /* Likewise. */
    AST_IS_UNKNOWN,  /* Likewise. */
    AST_IS_DISTINCT, /* args[0] IS [`negated`] DISTINCT FROM args[1] */
    AST_BETWEEN,     /* args[0] [`negated`] BETWEEN [`symmetric`] args[1] AND args[2] */
    AST_IN_LIST,     /* args[0] [`negated`] IN (args[1], …) */
    AST_ANY,         /* args[0] `name` ANY (`query`, or else the array args[1]); NOT IN (query) is
                        AST_NOT of this. */
    AST_ALL,         /* Likewise. */
    AST_EXISTS,      /* `query` */
    AST_SUBQUERY,    /* (`query`) */
    AST_ARRAY_QUERY, /* ARRAY(`query`) */
    AST_ARRAY,       /* ARRAY[args]; an inner […] is an AST_ARRAY too. */
    AST_ROW,         /* (args), or ROW(args) with `explicit_row`. */
    AST_CASE,        /* CASE [`operand`] WHEN args[0] THEN args[1] … [ELSE `otherwise`] END */
    AST_CAST,        /* args[0]::`type` */
    AST_COLLATE,     /* args[0] COLLATE `name` */
    AST_CALL,        /* `name`(args), with `call` always set. */
    AST_NAMED_ARG,   /* `text` => args[0], only directly under AST_CALL. */
    AST_COALESCE,    /* args */
    AST_NULLIF,      /* args */
    AST_GREATEST,    /* args */
    AST_LEAST,       /* args */
    AST_GROUPING,    /* GROUPING(args) */
    AST_SQL_VALUE,   /* `text` is current_date, current_time, current_timestamp, localtime,
                        localtimestamp, current_user, current_role, session_user, user,
                        current_catalog or current_schema; `integer` is the precision or -1. */
    /* Only in GROUP BY, where (a, b) is an AST_ROW and () is one with no args. */
    AST_ROLLUP,        /* args */
    AST_CUBE,          /* args */
    AST_GROUPING_SETS, /* args */
} AstKind;

/* [upper], or [lower:upper] where either may be NULL. */
typedef struct AstSubscript {
    bool slice;
    Ast *lower, *upper;
} AstSubscript;
typedef LIST(AstSubscript) AstSubscriptList;

struct Ast {
    AstKind kind;
    int offset;
    int depth; /* Of the tree from here down. */
    bool negated, symmetric, explicit_row;
    AstList args;
    const char *text;
    int64_t integer;
    AstName name;
    union {
        StringList names;
        AstSubscriptList subscripts;
        AstType *type;
        AstCall *call;
        AstQuery *query;
        struct {
            Ast *operand, *otherwise;
        };
    };
};

/* A column's name with its type, in a column definition list. */
typedef struct AstColumn {
    const char *name;
    AstType *type;
    int offset;
} AstColumn;
typedef LIST(AstColumn) AstColumnList;

typedef enum AstJoinKind {
    AST_JOIN_INNER, /* CROSS JOIN is one with no condition. */
    AST_JOIN_LEFT,
    AST_JOIN_RIGHT,
    AST_JOIN_FULL,
} AstJoinKind;

typedef enum AstFromKind {
    AST_FROM_RELATION,
    AST_FROM_QUERY,
    AST_FROM_FUNCTION,
    AST_FROM_JOIN,
    AST_FROM_TIME_WINDOW, /* Over `left`. */
} AstFromKind;

typedef enum AstTimeWindow { AST_TUMBLE, AST_HOP, AST_SESSION } AstTimeWindow;

typedef struct AstFromFunction {
    Ast *call;             /* An AST_CALL, or a look-alike such as AST_COALESCE or AST_SQL_VALUE. */
    AstColumnList columns; /* AS [alias] (name type, …) */
} AstFromFunction;
typedef LIST(AstFromFunction) AstFromFunctionList;

struct AstFrom {
    AstFromKind kind;
    int offset, depth;
    const char *alias; /* A subquery may go without, as from PostgreSQL 16 on. */
    StringList column_aliases;
    bool lateral;
    bool at_proctime; /* FOR SYSTEM_TIME AS OF PROCTIME() */

    AstName relation;
    AstQuery *query;

    AstFromFunctionList functions; /* One, unless from ROWS FROM (…). */
    bool ordinality;

    AstTimeWindow window;
    AstList arguments; /* After the relation. */

    AstJoinKind join;
    AstFrom *left, *right;
    bool natural, asof;
    Ast *on;
    StringList using_columns;
    const char *using_alias;
};
typedef LIST(AstFrom *) AstFromList;

typedef struct AstTarget {
    Ast *expr; /* May be an AST_STAR. */
    const char *alias;
} AstTarget;
typedef LIST(AstTarget) AstTargetList;

typedef enum AstMaterialize {
    AST_MATERIALIZE_DEFAULT,
    AST_MATERIALIZE_ALWAYS,
    AST_MATERIALIZE_NEVER,
} AstMaterialize;

/* Always a query: the parser refuses INSERT, UPDATE and DELETE in WITH. */
typedef struct AstCte {
    const char *name;
    AstColumnList columns; /* With types under MUTUALLY RECURSIVE, and only there. */
    AstMaterialize materialize;
    AstQuery *query;
    int offset;
} AstCte;

typedef struct AstWith {
    LIST(AstCte) ctes;
    bool recursive;
    bool mutually_recursive; /* `recursive` is then false. */
    int64_t recursion_limit; /* 0 for none. */
    bool return_at_limit;    /* Otherwise reaching the limit is an error. */
    int offset;
} AstWith;

typedef enum AstQueryKind {
    AST_QUERY_SELECT, /* TABLE t is SELECT * FROM t. */
    AST_QUERY_VALUES,
    AST_QUERY_UNION,
    AST_QUERY_INTERSECT,
    AST_QUERY_EXCEPT,
} AstQueryKind;

typedef LIST(AstList) AstRowList;

struct AstQuery {
    AstQueryKind kind;
    int offset, depth;

    bool distinct; /* Also set with DISTINCT ON. */
    AstList distinct_on;
    AstTargetList targets;
    AstFromList from;
    Ast *where;
    AstList group_by;
    bool group_distinct;
    Ast *having;
    AstWindowList windows;

    AstRowList rows; /* VALUES; their lengths may differ. */

    AstQuery *left, *right; /* Set operations. */
    bool all;

    /* Any kind may have these. */
    AstWith *with;
    AstSortList order;
    Ast *limit; /* LIMIT ALL is an AST_NULL. */
    Ast *skip;  /* OFFSET */
    bool with_ties;
    bool locking;      /* FOR UPDATE, FOR SHARE and the like. */
    StringList locked; /* The names after their OF. */
};

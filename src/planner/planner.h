/* planner/planner.h: from syntax trees to plans, with PostgreSQL's names, types and errors.
 * Ownership: results live in the planner's arena and point into its catalog, so keep both. Syntax
 *            trees are not changed, and can be planned again.
 * Threads:   any; a Planner has one user at a time. */
#pragma once

#include "catalog/privileges.h"
#include "parser/statement.h"
#include "planner/compile.h"

/* Privileges that a plan was allowed by. */
typedef struct Need {
    ObjectId role, object;
    int privileges;
} Need;
typedef LIST(Need) NeedList;

typedef struct Planner {
    Arena *arena;
    const Catalog *catalog;
    const IdList *search_path; /* As for catalog_resolve. */
    const char *text;          /* What the trees were parsed from. */
    const Env *env;            /* Its style reads literals such as '2024-01-01 12:00'. */
    PlanData data;
    /* One per parameter; any other $n is an error. Planning replaces each TYPE_UNKNOWN with the
     * type that its use calls for, and fails with 42P18 if there is none. NULL for none. */
    TypeList *params;
    ObjectId role;   /* Planning fails unless it may do all that the SQL says. */
    NeedList *needs; /* Gets each check that passed. May be NULL. */
} Planner;

typedef enum PlanUse {
    PLAN_USE_ONCE,     /* SELECT and the like. */
    PLAN_USE_DESCRIBE, /* Only the result columns and the parameters' types: no plan. */
    PLAN_USE_VIEW,     /* A plain view: no plan, and no parameters. */
    /* The next two refuse what can change while the data stays the same, such as random(). */
    PLAN_USE_MAINTAINED, /* A materialized view or an index: no parameters. */
    PLAN_USE_SUBSCRIBE,  /* May have parameters. */
} PlanUse;

typedef struct ResultColumn {
    const char *name;
    Type type;
    ObjectId relation; /* If it is a plain reference to a relation's column: the relation, */
    int number;        /* and the column's number, from 1. */
} ResultColumn;
typedef LIST(ResultColumn) ResultColumnList;

typedef struct QueryPlan {
    Compiled compiled; /* Emits exactly `columns`. */
    ResultColumnList columns;
    IdList depends_on; /* What the query names, and every arrangement that its plan reads. */
    IdList locks;      /* The tables read under FOR UPDATE or FOR SHARE, to be locked first. */
    bool zoned;        /* Its rows may depend on the time zone that it runs in. */
    BoundSql sql;      /* From plan_view only. */
} QueryPlan;

MUST_USE bool plan_query(const Planner *planner, const AstQuery *query, PlanUse use, QueryPlan *out,
                         Error *err);

/* Like plan_query, and also sets `sql`. `range` is where the query is in the planner's text. */
MUST_USE bool plan_view(const Planner *planner, const AstQuery *query, TextRange range, PlanUse use,
                        QueryPlan *out, Error *err);

/* Computes a plain or materialized view from its `body`, never from its own stored rows. */
MUST_USE bool plan_definition(const Planner *planner, const Object *view, PlanUse use,
                              QueryPlan *out, Error *err);

/* SELECT * FROM `relation`. */
MUST_USE bool plan_relation(const Planner *planner, const Object *relation, PlanUse use,
                            QueryPlan *out, Error *err);

/* A maintained plan of the first `width` columns of `relation`. If there is a `key`, it is in error
 * while two rows share that. */
MUST_USE bool plan_sink_input(const Planner *planner, const Object *relation, size_t width,
                              SortKeyList key, QueryPlan *out, Error *err);

/* The table, source, view or system relation called `name`; NULL if there is none, or if the role
 * has no privilege on it. */
MUST_USE const Object *plan_find_relation(const Planner *planner, const AstName *name, Error *err);

/* Knows nothing of serial and its kin. */
MUST_USE bool plan_type(const AstType *name, Type *out, Error *err);

/* These two check a table's definition, and add the functions that it calls to `depends_on`, which
 * grows in the planner's arena. `table` needs only its name and columns. */
MUST_USE bool plan_default(const Planner *planner, const SourceExpr *source, const Column *column,
                           BoundSql *out, IdList *depends_on, Error *err);
MUST_USE bool plan_check(const Planner *planner, const SourceExpr *source, const Object *table,
                         BoundSql *out, IdList *depends_on, Error *err);

/* What a column gets when no value is given: its default, its sequence's next value, or NULL. */
MUST_USE const Expr *plan_column_default(const Planner *planner, const Column *column, Error *err);

/* One bool per entry of `table->checks`, over a row of the table. Only false is a violation. */
MUST_USE bool plan_checks(const Planner *planner, const Object *table, ExprList *out, Error *err);

/* A bool over a row of `table`, for COPY FROM's WHERE. */
MUST_USE const Expr *plan_row_filter(const Planner *planner, const Ast *ast, const Object *table,
                                     Error *err);

/* An expression with no columns, assigned to `type`, or of its own type if that is TYPE_UNKNOWN.
 * `clause` is for messages: "EXECUTE parameter", "AS OF". */
MUST_USE const Expr *plan_value(const Planner *planner, const Ast *ast, Type type,
                                const char *clause, Error *err);

MUST_USE bool check_rows_may_change(const Object *table, Error *err); /* Not if append-only. */

/* Checks a SQL function and fills in `function`, a new OBJECT_FUNCTION, in its own arena: `columns`
 * (the parameters), `results`, `returns_set`, `strict`, `body` and `depends_on`. Functions of one
 * schema may share a name if their parameters' types differ; the caller sees to that. */
MUST_USE bool plan_function(const Planner *planner, const CreateFunction *definition,
                            Object *function, Error *err);

/* INSERT, UPDATE or DELETE. A row here has all the table's columns, in order. NOT NULL, `checks`
 * and unique keys are for the caller to enforce. */
typedef struct WritePlan {
    const Object *table;
    /* Emits new rows for INSERT, old rows for DELETE, and an old row followed by its new one, side
     * by side, for UPDATE. A weight counts equal rows. */
    const Plan *rows;
    bool reads_relations; /* False for INSERT … VALUES and the like. */
    IdList locks;         /* As in QueryPlan. */
    ExprList checks;      /* As from plan_checks. */

    bool on_conflict;
    IdList arbiters; /* The table, for its primary key, and unique indexes on it. */
    /* For DO UPDATE, else NULL. Its given rows are an existing row followed by the proposed one. It
     * emits them as UPDATE does, leaving out those that its WHERE rejects. */
    const Plan *conflict_update;

    /* NULL without RETURNING. Its given rows are the rows as written or deleted, followed by
     * `extra_columns` more: those of UPDATE's FROM or DELETE's USING that it needs. `rows` emits
     * them last. */
    const Plan *returning;
    size_t extra_columns;
    ResultColumnList columns;
} WritePlan;

/* `use` is PLAN_USE_ONCE, or PLAN_USE_DESCRIBE, which leaves every plan NULL. */
MUST_USE bool plan_write(const Planner *planner, const Statement *statement, PlanUse use,
                         WritePlan *out, Error *err);

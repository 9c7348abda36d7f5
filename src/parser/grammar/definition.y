// Statements that create, change and drop objects.

%type create {CreateHead}
create(A) ::= CREATE temporary(T).              { A = (CreateHead){-1, T}; }
create(A) ::= CREATE OR(R) REPLACE temporary(T). { A = (CreateHead){R.offset, T}; }
%type temporary {int}
temporary(A) ::= .                               { A = -1; }
temporary(A) ::= TEMP|TEMPORARY(T).              { A = T.offset; }
temporary(A) ::= LOCAL|GLOBAL(T) TEMP|TEMPORARY. { A = T.offset; }
%type new_name {NewName}
new_name(A) ::= if_not_exists(E) name(N). { A = (NewName){N, E}; }
%type if_not_exists {bool}
if_not_exists(A) ::= .              { A = false; }
if_not_exists(A) ::= IF NOT EXISTS. { A = true; }
%type if_exists {bool}
if_exists(A) ::= .          { A = false; }
if_exists(A) ::= IF EXISTS. { A = true; }
%type cluster {const char *}
cluster(A) ::= .                  { A = NULL; }
cluster(A) ::= IN CLUSTER ID(T).  { A = T.text; }

statement(A) ::= create(H) SCHEMA new_name(N). { A = created(p, H, N, STATEMENT(CREATE_SCHEMA)); }
statement(A) ::= create(H) SECRET new_name(N) AS STRING(T). {
    A = created(p, H, N, STATEMENT(CREATE_SECRET, .secret = T.text));
}
statement(A) ::= create(H) CONNECTION new_name(N) TO connector(T) options(L) with_options(W). {
    A = created(p, H, N, STATEMENT(CREATE_CONNECTION, .connection = {T.text, T.offset, L, W}));
}
connector(A) ::= ID(A).
connector(A) ::= connector(A) ID(T). { A = token_join(p, A, T); }

statement(A) ::= create(H) SOURCE new_name(N) source_table(D) cluster(C) FROM origin(S)
                 with_options(W). {
    A = created(p, H, N, S), A->cluster = C;
    A->source.table = D, A->source.with = W;
}
%type origin {Statement *}
origin(A) ::= ID(T) CONNECTION name(K) options(L) formats(S) includes(I) envelope(E)
              source_tables(F). {
    A = S, A->source.connector = T.text, A->source.connection = K, A->source.options = L;
    A->source.includes = I, A->source.envelope = E, A->source.tables = F;
}
origin(A) ::= ID(T) ID(B) FORMAT body_format(F) includes(I) webhook_check(C). {
    CHOOSE(T, "webhook"), CHOOSE(B, "body");
    A = STATEMENT(CREATE_SOURCE, .source = {.connector = T.text, .value_format = *F, .includes = I,
                                            .check = *C});
}
origin(A) ::= ID(T) ID(G) ID(K) generator_options(L) source_tables(F). {
    CHOOSE(T, "load"), CHOOSE(G, "generator");
    A = STATEMENT(CREATE_SOURCE, .source = {.connector = "load-generator", .generator = K.text,
                                            .options = L, .tables = F});
}
%type generator_options {OptionList}
generator_options(A) ::= . { CLEAR(A); }
generator_options(A) ::= options(A).
%type source_tables {SourceTables}
source_tables(A) ::= . { CLEAR(A); }
source_tables(A) ::= FOR(F) ALL ID(T). {
    CHOOSE(T, "tables");
    A = (SourceTables){.all = true, .offset = F.offset};
}
source_tables(A) ::= FOR(F) ID(T) LP source_table_list(L) RP. {
    CHOOSE(T, "tables");
    A = L, A.offset = F.offset;
}
%type source_table_list {SourceTables}
source_table_list(A) ::= name(N) as_name(M). { CLEAR(A); PUSH(A.named, {N, M}); }
source_table_list(A) ::= source_table_list(A) COMMA name(N) as_name(M). { PUSH(A.named, {N, M}); }
%type body_format {FormatDef *}
body_format(A) ::= format(A).
body_format(A) ::= JSON(T) ARRAY. {
    A = NEW(FormatDef, FORMAT_TYPE_JSON, .array = true, .offset = T.offset);
}
%type webhook_check {WebhookCheck *}
webhook_check(A) ::= .                           { A = NEW(WebhookCheck, .condition = {0}); }
webhook_check(A) ::= CHECK LP source_expr(X) RP. { A = NEW(WebhookCheck, .condition = X); }
webhook_check(A) ::= CHECK LP WITH LP check_inputs(L) RP source_expr(X) RP. {
    A = NEW(WebhookCheck, L, X);
}
%type check_inputs {CheckInputList}
check_inputs(A) ::= check_input(I).                       { FIRST(A, *I); }
check_inputs(A) ::= check_inputs(A) COMMA check_input(I). { PUSH(A, *I); }
%type check_input {CheckInput *}
check_input(A) ::= ID(T) as_name(N) as_bytes(B). {
    A = NEW(CheckInput, CHOOSE(T, "body", "headers"), N ? N : T.text, B, .offset = T.offset);
}
check_input(A) ::= SECRET(T) name(S) as_name(N) as_bytes(B). {
    A = NEW(CheckInput, CHECK_INPUT_SECRET, N ? N : S.name, B, S, T.offset);
}
%type as_bytes {bool}
as_bytes(A) ::= .      { A = false; }
as_bytes(A) ::= BYTES. { A = true; }
%type source_table {TableDef}
source_table(A) ::= .                  { CLEAR(A); }
source_table(A) ::= LP elements(D) RP. { A = D; }
%type formats {Statement *}
formats(A) ::= . { A = STATEMENT(CREATE_SOURCE); }
formats(A) ::= FORMAT format(V). { A = STATEMENT(CREATE_SOURCE, .source.value_format = *V); }
formats(A) ::= KEY FORMAT format(K) VALUE FORMAT format(V). {
    A = STATEMENT(CREATE_SOURCE, .source = {.key_format = *K, .value_format = *V});
}
%type format {FormatDef *}
format(A) ::= JSON(T).  { A = NEW(FormatDef, FORMAT_TYPE_JSON, .offset = T.offset); }
format(A) ::= TEXT(T).  { A = NEW(FormatDef, FORMAT_TYPE_TEXT, .offset = T.offset); }
format(A) ::= BYTES(T). { A = NEW(FormatDef, FORMAT_TYPE_BYTES, .offset = T.offset); }
format(A) ::= CSV(T) csv_columns(N) delimiter(D). {
    A = NEW(FormatDef, FORMAT_TYPE_CSV, .csv_columns = N, .delimiter = D, .offset = T.offset);
}
format(A) ::= AVRO(T) schema(F).     { A = F, A->type = FORMAT_TYPE_AVRO, A->offset = T.offset; }
format(A) ::= PROTOBUF(T) schema(F). {
    A = F, A->type = FORMAT_TYPE_PROTOBUF, A->offset = T.offset;
}
format(A) ::= PROTOBUF(T) MESSAGE STRING(M) schema(F). {
    A = F, A->type = FORMAT_TYPE_PROTOBUF, A->offset = T.offset, A->message = M.text;
}
%type csv_columns {int}
csv_columns(A) ::= .                            { A = 0; }
csv_columns(A) ::= WITH_COUNT count(N) COLUMNS. { A = N; }
%type delimiter {const char *}
delimiter(A) ::= .                       { A = NULL; }
delimiter(A) ::= DELIMITED BY STRING(T). { A = T.text; }
%type schema {FormatDef *}
schema(A) ::= USING SCHEMA STRING(T). { A = NEW(FormatDef, .schema = T.text); }
schema(A) ::= USING CONFLUENT SCHEMA REGISTRY CONNECTION name(N). {
    A = NEW(FormatDef, .registry = N);
}
%type includes {IncludeDefList}
includes(A) ::= . { CLEAR(A); }
includes(A) ::= include_list(A).
%type include_list {IncludeDefList}
include_list(A) ::= INCLUDE include(I).               { FIRST(A, I); }
include_list(A) ::= include_list(A) COMMA|INCLUDE include(I). { PUSH(A, I); }
%type include {IncludeDef}
include(A) ::= ID|OFFSET(T) as_name(N). {
    A = (IncludeDef){CHOOSE(T, "key", "partition", "offset", "timestamp", "headers"), NULL, N, T.offset};
}
include(A) ::= HEADER(T) STRING(H) as_name(N). {
    A = (IncludeDef){INCLUDE_TYPE_HEADER, H.text, N, T.offset};
}
%type envelope {EnvelopeType}
envelope(A) ::= .               { A = ENVELOPE_TYPE_NONE; }
envelope(A) ::= ENVELOPE ID(T). { A = CHOOSE(T, "none", "upsert", "debezium", "changes"); }

statement(A) ::= create(H) TABLE new_name(N) LP RP with_options(L). {
    A = created(p, H, N, STATEMENT(CREATE_TABLE, .table.options = table_options(p, L)));
}
statement(A) ::= create(H) TABLE new_name(N) LP elements(D) RP with_options(L). {
    D.options = table_options(p, L);
    A = created(p, H, N, STATEMENT(CREATE_TABLE, .table = D));
}
storage ::= with_options(L). { storage_check(p, L); }
%type elements {TableDef}
elements(A) ::= element(A).
elements(A) ::= elements(A) COMMA element(E). { table_merge(p, &A, E); }
%type element {TableDef}
element(A) ::= column(A).
element(A) ::= named_constraint(A).
element(A) ::= ID(T) FOR ID(C) AS source_expr(X). {
    CHOOSE(T, "watermark");
    CLEAR(A);
    A.watermark = NEW(WatermarkDef, C.text, X, T.offset);
}
%type named_constraint {TableDef}
named_constraint(A) ::= table_constraint(C). { CLEAR(A); PUSH(A.constraints, *C); }
named_constraint(A) ::= CONSTRAINT ID(T) table_constraint(C). {
    CLEAR(A);
    C->name = T.text;
    PUSH(A.constraints, *C);
}
%type table_constraint {ConstraintDef *}
table_constraint(A) ::= check(A).
table_constraint(A) ::= key(A) LP identifiers(L) RP. { A->columns = L; }
%type check {ConstraintDef *}
check(A) ::= CHECK(T) LP source_expr(X) RP. {
    A = NEW(ConstraintDef, CONSTRAINT_TYPE_CHECK, .check = X, .offset = T.offset);
}
%type key {ConstraintDef *}
key(A) ::= PRIMARY(T) KEY. {
    A = NEW(ConstraintDef, CONSTRAINT_TYPE_PRIMARY_KEY, .offset = T.offset);
}
key(A) ::= UNIQUE(T) nulls_equal(N). {
    A = NEW(ConstraintDef, CONSTRAINT_TYPE_UNIQUE, .nulls_not_distinct = N, .offset = T.offset);
}
%type nulls_equal {bool}
nulls_equal(A) ::= .                      { A = false; }
nulls_equal(A) ::= NULLS not(N) DISTINCT. { A = N; }

// A table of one column, with the constraints written on it.
%type column {TableDef}
column(A) ::= ID(T) type(Y). { A = column_new(p, T, Y); }
column(A) ::= column(A) COLLATE name(N).              { A.columns.items->collation = N; }
column(A) ::= column(A) constraint_name(N) check(C).  { column_constrain(p, &A, N, C); }
column(A) ::= column(A) constraint_name(N) key(C).    { column_constrain(p, &A, N, C); }
column(A) ::= column(A) constraint_name NULL(T). { column_nullable(p, A.columns.items, true, T); }
column(A) ::= column(A) constraint_name NOT(T) NULL. {
    column_nullable(p, A.columns.items, false, T);
}
column(A) ::= column(A) constraint_name DEFAULT(T) here(S) plain_expr(X). {
    column_default(p, A.columns.items, (SourceExpr){X, range_from(p, S)}, T);
}
column(A) ::= column(A) constraint_name GENERATED(T) identity(M) AS IDENTITY sequence(L). {
    column_identity(p, A.columns.items, M, L, T);
}
%type constraint_name {const char *}
constraint_name(A) ::= .                 { A = NULL; }
constraint_name(A) ::= CONSTRAINT ID(T). { A = T.text; }
%type identity {IdentityMode}
identity(A) ::= ALWAYS.     { A = IDENTITY_MODE_ALWAYS; }
identity(A) ::= BY DEFAULT. { A = IDENTITY_MODE_BY_DEFAULT; }
%type sequence {OptionList}
sequence(A) ::= .                          { CLEAR(A); }
sequence(A) ::= LP sequence_options(L) RP. { A = L; }
%type sequence_options {OptionList}
sequence_options(A) ::= sequence_option(O).                     { FIRST(A, O); }
sequence_options(A) ::= sequence_options(A) sequence_option(O). { PUSH(A, O); }
%type sequence_option {Option}
sequence_option(A) ::= MINVALUE|MAXVALUE|CACHE(T) literal(V). { A = (Option){T.text, V, T.offset}; }
sequence_option(A) ::= START(T) literal(V).                 { A = (Option){T.text, V, T.offset}; }
sequence_option(A) ::= INCREMENT(T) literal(V).             { A = (Option){T.text, V, T.offset}; }
sequence_option(A) ::= START(T) WITH|WITH_COUNT literal(V). { A = (Option){T.text, V, T.offset}; }
sequence_option(A) ::= INCREMENT(T) BY literal(V).          { A = (Option){T.text, V, T.offset}; }
sequence_option(A) ::= CYCLE(T).                            { A = option_flag(T); }
sequence_option(A) ::= NO(N) MINVALUE|MAXVALUE|CYCLE(T). { A = option_flag(token_join(p, N, T)); }

statement(A) ::= create(H) SEQUENCE new_name(N) sequence_type(Y). {
    A = created(p, H, N, STATEMENT(CREATE_SEQUENCE, .sequence = {Y}));
}
statement(A) ::= create(H) SEQUENCE new_name(N) sequence_type(Y) sequence_options(L). {
    A = created(p, H, N, STATEMENT(CREATE_SEQUENCE, .sequence = {Y, L}));
}
%type sequence_type {AstType *}
sequence_type(A) ::= .           { A = NULL; }
sequence_type(A) ::= AS type(Y). { A = Y; }
statement(A) ::= ALTER SEQUENCE if_exists(E) name(N) RESTART restart_at(V). {
    A = STATEMENT(RESTART_SEQUENCE, .name = N, .if_exists = E, .restart_at = V);
}
%type restart_at {const char *}
restart_at(A) ::= .                           { A = NULL; }
restart_at(A) ::= literal(V).                 { A = V.text; }
restart_at(A) ::= WITH|WITH_COUNT literal(V). { A = V.text; }

statement(A) ::= create(H) TABLE new_name(N) identifiers_opt(L) storage view_body(S) no_data(D). {
    S->kind = STATEMENT_CREATE_TABLE_AS, S->view.columns = L, S->view.no_data = D;
    A = created(p, H, N, S);
}
statement(A) ::= create(H) VIEW new_name(N) identifiers_opt(L) with_options(W) view_body(S). {
    S->view.columns = L, S->view.with = W;
    A = created(p, H, N, S);
}
statement(A) ::= create(H) MATERIALIZED VIEW new_name(N) identifiers_opt(L) cluster(C) with_options(W)
                 view_body(S) emit(E) no_data(D). {
    S->kind = STATEMENT_CREATE_MATERIALIZED_VIEW, S->cluster = C, S->view.emits_on_close = E;
    S->view.columns = L, S->view.with = W, S->view.no_data = D;
    A = created(p, H, N, S);
}
%type view_body {Statement *}
view_body(A) ::= AS here(S) query(Q). {
    A = STATEMENT(CREATE_VIEW, .view = {.query = Q, .query_range = range_from(p, S)});
}
%type emit {bool}
emit(A) ::= .                     { A = false; }
emit(A) ::= EMIT ON WINDOW CLOSE. { A = true; }
%type no_data {bool}
no_data(A) ::= .             { A = false; }
no_data(A) ::= WITH DATA.    { A = false; }
no_data(A) ::= WITH NO DATA. { A = true; }

statement(A) ::= create(H) unique(U) INDEX concurrently index_name(N) cluster(C) ON relation(R)
                 method(M) LP index_keys(L) RP included(I) nulls_equal(E) storage
                 index_where(W). {
    A = created(p, H, N, STATEMENT(CREATE_INDEX, .cluster = C, .index = {R, U, E, false, M, L, I, W}));
}
statement(A) ::= create(H) DEFAULT INDEX index_name(N) cluster(C) ON relation(R). {
    A = STATEMENT(CREATE_INDEX, .cluster = C, .index = {.relation = R, .is_default = true});
    created(p, H, N, A);
}
%type unique {bool}
unique(A) ::= .       { A = false; }
unique(A) ::= UNIQUE. { A = true; }
concurrently ::= .
concurrently ::= CONCURRENTLY.
%type index_name {NewName}
index_name(A) ::= if_not_exists(E).                { A = (NewName){.if_not_exists = E}; }
index_name(A) ::= if_not_exists(E) simple_name(N). { A = (NewName){N, E}; }
%type method {const char *}
method(A) ::= .            { A = NULL; }
method(A) ::= USING ID(T). { A = T.text; }
%type index_keys {IndexKeyList}
index_keys(A) ::= source_expr(X) descending(D) nulls(N). { FIRST(A, {X, D, N}); }
index_keys(A) ::= index_keys(A) COMMA source_expr(X) descending(D) nulls(N). { PUSH(A, {X, D, N}); }
%type included {StringList}
included(A) ::= .                             { CLEAR(A); }
included(A) ::= INCLUDE LP identifiers(L) RP. { A = L; }
%type index_where {SourceExpr}
index_where(A) ::= .                     { CLEAR(A); }
index_where(A) ::= WHERE source_expr(X). { A = X; }

statement(A) ::= create(H) FUNCTION name(N) function_definition(S). {
    A = created(p, H, (NewName){N, false}, function_finish(p, S));
}
%type function_definition {Statement *}
function_definition(A) ::= function_options(A).
function_definition(A) ::= function_options(A) RETURN source_expr(X). { A->function.result = X; }
%type function_options {Statement *}
function_options(A) ::= signature(A).
function_options(A) ::= function_options(A) RETURNS(T) type(Y). {
    function_returns(p, A, T, Y, false);
}
function_options(A) ::= function_options(A) RETURNS(T) SETOF type(Y). {
    function_returns(p, A, T, Y, true);
}
function_options(A) ::= function_options(A) RETURNS(T) TABLE LP typed_columns(L) RP. {
    check_once(p, A->function.returns_columns.len, T);
    function_returns(p, A, T, NULL, true);
    A->function.returns_columns = L;
}
function_options(A) ::= function_options(A) AS(T) STRING(B). {
    check_once(p, A->function.body, T);
    A->function.body = B.text;
}
function_options(A) ::= function_options(A) IMMUTABLE|STABLE|VOLATILE(T). {
    check_once(p, A->function.volatility, T);
    A->function.volatility = T.text;
}
function_options(A) ::= function_options(A) LANGUAGE ID|STRING(T).      { function_language(p, T); }
function_options(A) ::= function_options(A) STRICT. { A->function.strict = true; }
function_options(A) ::= function_options(A) RETURNS NULL ON NULL INPUT. {
    A->function.strict = true;
}
function_options(A) ::= function_options(A) CALLED ON NULL INPUT.
function_options(A) ::= function_options(A) PARALLEL ID(T). {
    CHOOSE(T, "safe", "restricted", "unsafe");
}
function_options(A) ::= function_options(A) COST|ROWS INTEGER|NUMBER.
function_options(A) ::= function_options(A) SECURITY INVOKER.
function_options(A) ::= function_options(A) LEAKPROOF.
%type signature {Statement *}
signature(A) ::= LP RP.           { A = STATEMENT(CREATE_FUNCTION); }
signature(A) ::= LP params(S) RP. { A = S; }
%type params {Statement *}
params(A) ::= param_mode(M) param(X). {
    A = STATEMENT(CREATE_FUNCTION);
    function_param(p, A, M, X);
}
params(A) ::= params(A) COMMA param_mode(M) param(X). { function_param(p, A, M, X); }
%type param_mode {int}
param_mode(A) ::= .                { A = TK_IN; }
param_mode(A) ::= IN|OUT|INOUT(T). { A = T.kind; }
%type param {FunctionParam}
param(A) ::= type(Y) param_default(D).       { A = (FunctionParam){NULL, Y, D}; }
param(A) ::= ID(T) type(Y) param_default(D). { A = (FunctionParam){T.text, Y, D}; }
%type param_default {SourceExpr}
param_default(A) ::= .                          { CLEAR(A); }
param_default(A) ::= DEFAULT|EQ source_expr(X). { A = X; }

statement(A) ::= ALTER TABLE if_exists(E) relation(N) changes(L). {
    A = STATEMENT(ALTER_TABLE, .name = N, .if_exists = E, .changes = L);
}
%type changes {TableChangeList}
changes(A) ::= change(C).                  { FIRST(A, *C); }
changes(A) ::= changes(A) COMMA change(C). { PUSH(A, *C); }
%type change {TableChange *}
change(A) ::= ADD column_word if_not_exists(F) column(D). {
    A = NEW(TableChange, TABLE_ADD_COLUMN, .added = D, .optional = F);
}
change(A) ::= ADD named_constraint(D). { A = NEW(TableChange, TABLE_ADD_CONSTRAINT, .added = D); }
change(A) ::= DROP CONSTRAINT if_exists(E) ID(T) cascade. {
    A = NEW(TableChange, TABLE_DROP_CONSTRAINT, T.text, .optional = E);
}
change(A) ::= option_change(L). {
    A = NEW(TableChange, TABLE_SET_OPTIONS, .added.options = table_options(p, L));
}
change(A) ::= ALTER column_word ID(T) column_change(C). { A = C, A->name = T.text; }
%type column_change {TableChange *}
column_change(A) ::= SET DEFAULT source_expr(X). {
    A = NEW(TableChange, TABLE_SET_DEFAULT, .value = X);
}
column_change(A) ::= DROP DEFAULT.  { A = NEW(TableChange, TABLE_SET_DEFAULT); }
column_change(A) ::= SET NOT NULL.  { A = NEW(TableChange, TABLE_SET_NOT_NULL); }
column_change(A) ::= DROP NOT NULL. { A = NEW(TableChange, TABLE_DROP_NOT_NULL); }
column_word ::= .
column_word ::= COLUMN.
%type option_change {OptionList}
option_change(A) ::= SET options(L).   { A = L; }
option_change(A) ::= RESET options(L). { A = options_reset(p, L); }
statement(A) ::= ALTER MATERIALIZED VIEW if_exists(E) name(N) option_change(L). {
    A = STATEMENT(ALTER_MATERIALIZED_VIEW, .name = N, .if_exists = E, .options = L);
}
statement(A) ::= ALTER MATERIALIZED VIEW if_exists(E) name(N) ID(T). {
    CHOOSE(T, "suspend");
    A = STATEMENT(SUSPEND, .name = N, .if_exists = E);
}
statement(A) ::= ALTER SECRET if_exists(E) name(N) AS STRING(T). {
    A = STATEMENT(ALTER_SECRET, .name = N, .if_exists = E, .secret = T.text);
}
statement(A) ::= ALTER CONNECTION if_exists(E) name(N) connection_changes(C) with_options(W). {
    C->with = W;
    A = STATEMENT(ALTER_CONNECTION, .name = N, .if_exists = E, .alter_connection = *C);
}
%type connection_changes {AlterConnection *}
connection_changes(A) ::= SET options(L).        { A = NEW(AlterConnection, .set = L); }
connection_changes(A) ::= RESET|DROP options(L). { A = NEW(AlterConnection, .reset = L); }
connection_changes(A) ::= connection_changes(A) COMMA SET options(L). {
    for (size_t i = 0; i < L.len; i++) PUSH(A->set, L.items[i]);
}
connection_changes(A) ::= connection_changes(A) COMMA RESET|DROP options(L). {
    for (size_t i = 0; i < L.len; i++) PUSH(A->reset, L.items[i]);
}
statement(A) ::= ALTER SINK if_exists(E) name(N) SET FROM name(R). {
    A = STATEMENT(SET_SINK_RELATION, .name = N, .if_exists = E, .sink.relation = R);
}
statement(A) ::= ALTER SOURCE if_exists(E) name(N) option_change(L). {
    A = STATEMENT(SET_SOURCE_OPTIONS, .name = N, .if_exists = E, .options = L);
}
statement(A) ::= ALTER SOURCE if_exists(E) name(N) PAUSE|RESUME|SKIP(T). {
    A = STATEMENT(ALTER_SOURCE, .name = N, .if_exists = E);
    A->alter_source = CHOOSE(T, "pause", "resume", "skip");
}
statement(A) ::= ALTER SOURCE if_exists(E) name(N) ADD COLUMN if_not_exists(F) column(D). {
    A = STATEMENT(ADD_SOURCE_COLUMN, .name = N, .if_exists = E, .if_not_exists = F, .table = D);
}
statement(A) ::= ALTER SOURCE if_exists(E) name(N) RETRY ID(D) ID(L). {
    CHOOSE(D, "dead"), CHOOSE(L, "letters");
    A = STATEMENT(RETRY_DEAD_LETTERS, .name = N, .if_exists = E);
}
statement(A) ::= REFRESH MATERIALIZED VIEW concurrently name(N). {
    A = STATEMENT(REFRESH, .name = N);
}
statement(A) ::= REFRESH MATERIALIZED VIEW concurrently name(N) WITH DATA. {
    A = STATEMENT(REFRESH, .name = N);
}
statement(A) ::= VERIFY MATERIALIZED VIEW name(N). { A = STATEMENT(VERIFY, .name = N); }

statement(A) ::= DROP object_type(K) concurrently if_exists(E) drop_targets(L) cascade(C). {
    A = STATEMENT(DROP, .if_exists = E, .drop = {K, L, C});
    drop_check(p, &A->drop);
}
%type drop_targets {DropTargetList}
drop_targets(A) ::= drop_target(X).                       { FIRST(A, X); }
drop_targets(A) ::= drop_targets(A) COMMA drop_target(X). { PUSH(A, X); }
%type drop_target {DropTarget}
drop_target(A) ::= name(N).              { A = (DropTarget){.name = N}; }
drop_target(A) ::= name(N) signature(S). { A = (DropTarget){N, true, S->function.params}; }
%type cascade {bool}
cascade(A) ::= .         { A = false; }
cascade(A) ::= RESTRICT. { A = false; }
cascade(A) ::= CASCADE.  { A = true; }
%type object_type {ObjectType}
object_type(A) ::= TABLE.             { A = OBJECT_TYPE_TABLE; }
object_type(A) ::= VIEW.              { A = OBJECT_TYPE_VIEW; }
object_type(A) ::= MATERIALIZED VIEW. { A = OBJECT_TYPE_MATERIALIZED_VIEW; }
object_type(A) ::= SOURCE.            { A = OBJECT_TYPE_SOURCE; }
object_type(A) ::= SINK.              { A = OBJECT_TYPE_SINK; }
object_type(A) ::= INDEX.             { A = OBJECT_TYPE_INDEX; }
object_type(A) ::= SCHEMA.            { A = OBJECT_TYPE_SCHEMA; }
object_type(A) ::= CONNECTION.        { A = OBJECT_TYPE_CONNECTION; }
object_type(A) ::= SECRET.            { A = OBJECT_TYPE_SECRET; }
object_type(A) ::= SEQUENCE.          { A = OBJECT_TYPE_SEQUENCE; }
object_type(A) ::= FUNCTION.          { A = OBJECT_TYPE_FUNCTION; }

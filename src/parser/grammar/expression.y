// Names, types and expressions.

%type path {Path}
path(A) ::= ID(T).             { A = path_new(p, T); }
path(A) ::= path(A) DOT ID(T). { PUSH(A.parts, T.text); }
%type name {AstName}
name(A) ::= path(P). { A = path_name(p, P); }
%type simple_name {AstName}
simple_name(A) ::= ID(T). { A = token_name(T); }
%type identifiers {StringList}
identifiers(A) ::= ID(T).                      { FIRST(A, T.text); }
identifiers(A) ::= identifiers(A) COMMA ID(T). { PUSH(A, T.text); }
%type identifiers_opt {StringList}
identifiers_opt(A) ::= .                     { CLEAR(A); }
identifiers_opt(A) ::= LP identifiers(L) RP. { A = L; }

// The offset of the next token.
%type here {int}
here(A) ::= . { A = p->token.offset; }

%type type {AstType *}
type(A) ::= element_type(A).
type(A) ::= element_type(A) array_bounds.        { A->array = true; }
type(A) ::= element_type(A) ARRAY.               { A->array = true; }
type(A) ::= element_type(A) ARRAY LB INTEGER RB. { A->array = true; }
array_bounds ::= array_bound.
array_bounds ::= array_bounds array_bound.
array_bound ::= LB RB.
array_bound ::= LB INTEGER RB.

%type element_type {AstType *}
element_type(A) ::= path(P) modifiers(M).         { A = type_named(p, path_name(p, P), M); }
element_type(A) ::= path(P) modifiers(M) zone(Z). { A = type_zoned(p, path_name(p, P), M, Z); }
element_type(A) ::= path(P) interval_fields(F).   { A = type_interval(p, path_name(p, P), F); }
element_type(A) ::= two_word_type(A).
%type two_word_type {AstType *}
two_word_type(A) ::= DOUBLE(T) PRECISION.              { A = type_builtin(p, "float8", T.offset); }
two_word_type(A) ::= varying(T) VARYING modifiers(M).  { A = type_varying(p, T, M); }
two_word_type(A) ::= NATIONAL ID(T) modifiers(M).      { A = type_named(p, token_name(T), M); }
varying(A) ::= CHARACTER(A).
varying(A) ::= NATIONAL CHARACTER(T). { A = T; }
%type modifiers {AstList}
modifiers(A) ::= .               { CLEAR(A); }
modifiers(A) ::= LP exprs(L) RP. { A = L; }
zone(A) ::= WITH_LA|WITHOUT(T) TIME ZONE. { A = T; }

%type interval_fields {IntervalFields}
interval_fields(A) ::= interval_unit(A).
interval_fields(A) ::= interval_unit(F) TO interval_unit(L). { A = interval_range(p, F, L); }
%type interval_unit {IntervalFields}
interval_unit(A) ::= YEAR|MONTH|DAY|HOUR|MINUTE(T). { A = interval_unit(T, -1); }
interval_unit(A) ::= SECOND(T).                     { A = interval_unit(T, -1); }
interval_unit(A) ::= SECOND(T) LP count(N) RP.      { A = interval_unit(T, N); }
%type count {int}
count(A) ::= INTEGER(T). { A = token_count(p, T); }

%type exprs {AstList}
exprs(A) ::= expr(X).                { FIRST(A, X); }
exprs(A) ::= exprs(A) COMMA expr(X). { PUSH(A, X); }
%type expr_opt {Ast *}
expr_opt(A) ::= . { A = NULL; }
expr_opt(A) ::= expr(A).
%type source_expr {SourceExpr}
source_expr(A) ::= here(S) expr(X). { A = (SourceExpr){X, range_from(p, S)}; }

%type expr {Ast *}
expr(A) ::= primary(A).
expr(A) ::= DEFAULT(T).                          { A = ast_new(p, AST_DEFAULT, T.offset); }
expr(A) ::= expr(X) TYPECAST(T) type(Y).         { A = ast_cast(p, X, Y, T.offset); }
expr(A) ::= PLUS|MINUS(T) expr(X). [SIGN]        { A = ast_signed(p, T, X); }
expr(A) ::= expr(X) COLLATE(T) name(N).          { A = NODE(AST_COLLATE, T, X); A->name = N; }
expr(A) ::= expr(X) AT(T) TIME ZONE expr(Z).     { A = CALL("timezone", T, Z, X); }
expr(A) ::= expr(X) CARET(T) expr(Y).            { A = ast_operator(p, token_name(T), X, Y); }
expr(A) ::= expr(X) STAR|SLASH|PERCENT(T) expr(Y). { A = ast_operator(p, token_name(T), X, Y); }
expr(A) ::= expr(X) PLUS|MINUS(T) expr(Y).       { A = ast_operator(p, token_name(T), X, Y); }
expr(A) ::= expr(X) operator(O) expr(Y). [OP]    { A = ast_operator(p, O, X, Y); }
expr(A) ::= operator(O) expr(X). [OP]            { A = ast_operator(p, O, NULL, X); }
expr(A) ::= expr(X) EQ|COMPARE(T) expr(Y). {
    A = ast_operator(p, token_name(T), X, Y);
    check_not_chained(p, TK_EQ);
}
expr(A) ::= NOT|NOT_LA(T) expr(X).               { A = NODE(AST_NOT, T, X); }
expr(A) ::= expr(X) AND(T) expr(Y).              { A = ast_chain(p, AST_AND, T.offset, X, Y); }
expr(A) ::= expr(X) OR(T) expr(Y).               { A = ast_chain(p, AST_OR, T.offset, X, Y); }
expr(A) ::= row(X) OVERLAPS(T) row(Y).           { A = ast_overlaps(p, T.offset, X, Y); }

expr(A) ::= expr(X) like(O) expr(Y). [LIKE] {
    A = ast_like(p, O, X, Y, NULL);
    check_not_chained(p, TK_LIKE);
}
expr(A) ::= expr(X) like(O) expr(Y) ESCAPE expr(E). [LIKE] {
    A = ast_like(p, O, X, Y, E);
    check_not_chained(p, TK_LIKE);
}
expr(A) ::= expr(X) similar(O) expr(Y). [LIKE] {
    A = ast_similar(p, O, X, Y, NULL);
    check_not_chained(p, TK_LIKE);
}
expr(A) ::= expr(X) similar(O) expr(Y) ESCAPE expr(E). [LIKE] {
    A = ast_similar(p, O, X, Y, E);
    check_not_chained(p, TK_LIKE);
}
%type like {AstName}
like(A) ::= LIKE(T).         { A = name_at("~~", T); }
like(A) ::= ILIKE(T).        { A = name_at("~~*", T); }
like(A) ::= NOT_LA(T) LIKE.  { A = name_at("!~~", T); }
like(A) ::= NOT_LA(T) ILIKE. { A = name_at("!~~*", T); }
%type similar {AstName}
similar(A) ::= SIMILAR(T) TO.        { A = name_at("~", T); }
similar(A) ::= NOT_LA(T) SIMILAR TO. { A = name_at("!~", T); }

expr(A) ::= expr(X) ISNULL|NOTNULL(T). { A = NEGATED(T.kind == TK_NOTNULL, AST_IS_NULL, T, X); }
expr(A) ::= expr(X) IS(T) not(N) test(K).   { A = NEGATED(N, K, T, X); }
expr(A) ::= expr(X) IS(T) not(N) DISTINCT FROM expr(Y). {
    A = NEGATED(N, AST_IS_DISTINCT, T, X, Y);
    check_not_chained(p, TK_IS);
}
expr(A) ::= expr(X) IS(T) not(N) NORMALIZED. { A = ast_not_if(p, N, CALL("is_normalized", T, X)); }
expr(A) ::= expr(X) IS(T) not(N) normal_form(F) NORMALIZED. {
    A = ast_not_if(p, N, CALL("is_normalized", T, X, F));
}
%type not {bool}
not(A) ::= .    { A = false; }
not(A) ::= NOT. { A = true; }
%type test {AstKind}
test(A) ::= NULL.    { A = AST_IS_NULL; }
test(A) ::= TRUE.    { A = AST_IS_TRUE; }
test(A) ::= FALSE.   { A = AST_IS_FALSE; }
test(A) ::= UNKNOWN. { A = AST_IS_UNKNOWN; }
%type normal_form {Ast *}
normal_form(A) ::= NORMAL_FORM(T). { A = ast_normal_form(p, T); }

// `between` and `in` yield their first token, which is NOT_LA when they are negated.
expr(A) ::= expr(X) between(T) symmetric(S) plain_expr(L) AND expr(H). [BETWEEN] {
    A = NEGATED(T.kind == TK_NOT_LA, AST_BETWEEN, T, X, L, H);
    A->symmetric = S;
    check_not_chained(p, TK_LIKE);
}
between(A) ::= BETWEEN(A).
between(A) ::= NOT_LA(A) BETWEEN.
%type symmetric {bool}
symmetric(A) ::= .           { A = false; }
symmetric(A) ::= ASYMMETRIC. { A = false; }
symmetric(A) ::= SYMMETRIC.  { A = true; }
expr(A) ::= expr(X) in(T) LP exprs(L) RP. {
    A = ast_add_all(p, NEGATED(T.kind == TK_NOT_LA, AST_IN_LIST, T, X), L);
}
expr(A) ::= expr(X) in(T) paren_query(Q). {
    A = ast_not_if(p, T.kind == TK_NOT_LA, ast_quantified(p, AST_ANY, name_at("=", T), X, Q, NULL));
}
in(A) ::= IN(A).
in(A) ::= NOT_LA(A) IN.

expr(A) ::= expr(X) any_operator(O) quantifier(K) paren_query(Q). {
    A = ast_quantified(p, K, O, X, Q, NULL);
}
expr(A) ::= expr(X) any_operator(O) quantifier(K) LP expr(Y) RP. {
    A = ast_quantified(p, K, O, X, NULL, Y);
}
%type quantifier {AstKind}
quantifier(A) ::= ANY|SOME. { A = AST_ANY; }
quantifier(A) ::= ALL.      { A = AST_ALL; }

%type operator {AstName}
operator(A) ::= OP(T).                             { A = token_name(T); }
operator(A) ::= OPERATOR(T) LP operator_name(O) RP. { A = O; A.offset = T.offset; }
%type operator_name {AstName}
operator_name(A) ::= operator_token(T).           { A = token_name(T); }
operator_name(A) ::= ID(S) DOT operator_token(T). { A = token_name(T); A.schema = S.text; }
operator_token(A) ::= OP|PLUS|MINUS|STAR|SLASH|PERCENT|CARET|EQ|COMPARE(T). { A = T; }
%type any_operator {AstName}
any_operator(A) ::= CARET(T).              { A = token_name(T); }
any_operator(A) ::= STAR|SLASH|PERCENT(T). { A = token_name(T); }
any_operator(A) ::= PLUS|MINUS(T).         { A = token_name(T); }
any_operator(A) ::= EQ|COMPARE(T).         { A = token_name(T); }
any_operator(A) ::= operator(A).
any_operator(A) ::= like(A).

// An expression without the keyword operators, for places where a keyword must end it.
%type plain_expr {Ast *}
plain_expr(A) ::= primary(A).
plain_expr(A) ::= plain_expr(X) TYPECAST(T) type(Y).  { A = ast_cast(p, X, Y, T.offset); }
plain_expr(A) ::= PLUS|MINUS(T) plain_expr(X). [SIGN] { A = ast_signed(p, T, X); }
plain_expr(A) ::= plain_expr(X) CARET(T) plain_expr(Y). {
    A = ast_operator(p, token_name(T), X, Y);
}
plain_expr(A) ::= plain_expr(X) STAR|SLASH|PERCENT(T) plain_expr(Y). {
    A = ast_operator(p, token_name(T), X, Y);
}
plain_expr(A) ::= plain_expr(X) PLUS|MINUS(T) plain_expr(Y). {
    A = ast_operator(p, token_name(T), X, Y);
}
plain_expr(A) ::= plain_expr(X) operator(O) plain_expr(Y). [OP] { A = ast_operator(p, O, X, Y); }
plain_expr(A) ::= operator(O) plain_expr(X). [OP]               { A = ast_operator(p, O, NULL, X); }
plain_expr(A) ::= plain_expr(X) EQ|COMPARE(T) plain_expr(Y). {
    A = ast_operator(p, token_name(T), X, Y);
    check_not_chained(p, TK_EQ);
}
plain_expr(A) ::= plain_expr(X) IS(T) not(N) DISTINCT FROM plain_expr(Y). {
    A = NEGATED(N, AST_IS_DISTINCT, T, X, Y);
}

%type primary {Ast *}
primary(A) ::= NULL(T).            { A = ast_new(p, AST_NULL, T.offset); }
primary(A) ::= TRUE|FALSE(T). {
    A = ast_new(p, AST_BOOL, T.offset);
    A->integer = T.kind == TK_TRUE;
}
primary(A) ::= INTEGER|NUMBER(T).  { A = ast_number(p, T.text, T.offset); }
primary(A) ::= BIT_STRING(T).      { A = ast_text(p, AST_BIT_STRING, T); }
primary(A) ::= string(A).
%type string {Ast *}
string(A) ::= STRING(T). { A = ast_text(p, AST_STRING, T); }

primary(A) ::= path(P) string(S). {
    A = ast_literal(p, type_named(p, path_name(p, P), (AstList){0}), S);
}
primary(A) ::= path(P) zone(Z) string(S). {
    A = ast_literal(p, type_zoned(p, path_name(p, P), (AstList){0}, Z), S);
}
primary(A) ::= path(P) string(S) interval_fields(F). {
    A = ast_literal(p, type_interval(p, path_name(p, P), F), S);
}
primary(A) ::= call(C) string(S). { A = ast_literal(p, type_of_call(p, C, NULL, S->offset), S); }
primary(A) ::= call(C) zone(Z) string(S). {
    A = ast_literal(p, type_of_call(p, C, &Z, S->offset), S);
}
primary(A) ::= two_word_type(Y) string(S). { A = ast_literal(p, Y, S); }

primary(A) ::= path(P).                   { A = ast_path(p, AST_COLUMN, P); }
primary(A) ::= path(P) DOT STAR.          { A = ast_path(p, AST_STAR, P); }
primary(A) ::= selectable(A).
primary(A) ::= subscripted(A).
primary(A) ::= selectable(X) DOT STAR.    { A = NODE(AST_STAR, *X, X); }
primary(A) ::= subscripted(X) DOT STAR.   { A = NODE(AST_STAR, *X, X); }
%type selectable {Ast *}
selectable(A) ::= PARAM(T).                 { A = ast_param(p, T); }
selectable(A) ::= LP expr(X) RP.            { A = X; }
selectable(A) ::= paren_query(Q). [SIGN] { A = ast_subquery(p, AST_SUBQUERY, p->query_paren, Q); }
selectable(A) ::= selectable(X) DOT ID(T).  { A = NODE(AST_FIELD, *X, X); A->text = T.text; }
selectable(A) ::= subscripted(X) DOT ID(T). { A = NODE(AST_FIELD, *X, X); A->text = T.text; }
%type subscripted {Ast *}
subscripted(A) ::= path(P) subscript(S). {
    A = ast_subscript(p, NODE(AST_SUBSCRIPT, P, ast_path(p, AST_COLUMN, P)), S);
}
subscripted(A) ::= selectable(X) subscript(S). {
    A = ast_subscript(p, NODE(AST_SUBSCRIPT, *X, X), S);
}
subscripted(A) ::= subscripted(A) subscript(S). { ast_subscript(p, A, S); }
%type subscript {AstSubscript}
subscript(A) ::= LB expr(U) RB.                       { A = (AstSubscript){.upper = U}; }
subscript(A) ::= LB expr_opt(L) COLON expr_opt(U) RB. { A = (AstSubscript){true, L, U}; }

primary(A) ::= EXISTS_LP(T) paren_query(Q). { A = ast_subquery(p, AST_EXISTS, T.offset, Q); }
primary(A) ::= ARRAY(T) paren_query(Q).     { A = ast_subquery(p, AST_ARRAY_QUERY, T.offset, Q); }
primary(A) ::= ARRAY(T) array(X).           { A = X; A->offset = T.offset; }
%type array {Ast *}
array(A) ::= LB(T) RB.           { A = ast_new(p, AST_ARRAY, T.offset); }
array(A) ::= LB(T) exprs(L) RB.  { A = ast_list(p, AST_ARRAY, T.offset, L); }
array(A) ::= LB(T) arrays(L) RB. { A = ast_list(p, AST_ARRAY, T.offset, L); }
%type arrays {AstList}
arrays(A) ::= array(X).                 { FIRST(A, X); }
arrays(A) ::= arrays(A) COMMA array(X). { PUSH(A, X); }

primary(A) ::= row(A).
%type row {Ast *}
row(A) ::= ROW_LP(T) LP RP.          { A = ast_new(p, AST_ROW, T.offset); A->explicit_row = true; }
row(A) ::= ROW_LP(T) LP exprs(L) RP. {
    A = ast_list(p, AST_ROW, T.offset, L);
    A->explicit_row = true;
}
row(A) ::= LP(T) expr(X) COMMA exprs(L) RP. { A = ast_add_all(p, NODE(AST_ROW, T, X), L); }

primary(A) ::= CASE(T) expr_opt(X) whens(L) else(E) END. { A = ast_case(p, T.offset, X, L, E); }
%type whens {AstList}
whens(A) ::= WHEN expr(X) THEN expr(Y).          { FIRST(A, X); PUSH(A, Y); }
whens(A) ::= whens(A) WHEN expr(X) THEN expr(Y). { PUSH(A, X); PUSH(A, Y); }
%type else {Ast *}
else(A) ::= .             { A = NULL; }
else(A) ::= ELSE expr(X). { A = X; }

primary(A) ::= keyword_call(A).
primary(A) ::= call(C) within_group(G) filter(F) over(W). { A = ast_call_clauses(p, C, G, F, W); }
%type within_group {AstSortList}
within_group(A) ::= .                            { CLEAR(A); }
within_group(A) ::= WITHIN GROUP LP order(O) RP. { A = O; }
%type filter {Ast *}
filter(A) ::= .                           { A = NULL; }
filter(A) ::= FILTER LP WHERE expr(X) RP. { A = X; }
%type over {AstWindow *}
over(A) ::= .               { A = NULL; }
over(A) ::= OVER window(W). { A = W; }
over(A) ::= OVER ID(T). { A = NEW(AstWindow, .base = T.text, .bare = true, .offset = T.offset); }

%type call {Ast *}
call(A) ::= function(N) LP RP.      { A = ast_call(p, N, (Arguments){0}, (AstCall){0}); }
call(A) ::= function(N) LP STAR RP. { A = ast_call(p, N, (Arguments){0}, (AstCall){.star = true}); }
call(A) ::= function(N) LP distinct(D) arguments(L) order_opt(O) RP. {
    A = ast_call(p, N, L, (AstCall){.distinct = D, .order = O});
}
%type function {AstName}
function(A) ::= path(P). { A = path_name(p, P); }
function(A) ::= LEFT|RIGHT|LIKE|OVERLAPS(T). { A = token_name(T); }
%type distinct {bool}
distinct(A) ::= .         { A = false; }
distinct(A) ::= ALL.      { A = false; }
distinct(A) ::= DISTINCT. { A = true; }
%type arguments {Arguments}
arguments(A) ::= argument_list(L).                            { A = (Arguments){L, false}; }
arguments(A) ::= VARIADIC argument(X). { FIRST(A.list, X); A.variadic = true; }
arguments(A) ::= argument_list(L) COMMA VARIADIC argument(X). {
    PUSH(L, X);
    A = (Arguments){L, true};
}
%type argument_list {AstList}
argument_list(A) ::= argument(X).                        { FIRST(A, X); }
argument_list(A) ::= argument_list(A) COMMA argument(X). { PUSH(A, X); }
%type argument {Ast *}
argument(A) ::= expr(A).
argument(A) ::= ID(T) ARROW expr(X). { A = NODE(AST_NAMED_ARG, T, X); A->text = T.text; }

%type keyword_call {Ast *}
keyword_call(A) ::= SQL_VALUE(T).                { A = ast_sql_value(p, T, -1); }
keyword_call(A) ::= SQL_VALUE(T) LP count(N) RP. { A = ast_sql_value(p, T, N); }
keyword_call(A) ::= SQL_VALUE(T) LP RP(R).       { A = ast_sql_value_call(p, T, R); }
keyword_call(A) ::= CAST(T) LP expr(X) AS type(Y) RP.  { A = ast_cast(p, X, Y, T.offset); }
keyword_call(A) ::= COLLATION(T) FOR LP expr(X) RP.    { A = CALL("pg_collation_for", T, X); }
keyword_call(A) ::= EXTRACT(T) LP ID|STRING(F) FROM expr(X) RP. {
    A = CALL("extract", T, ast_text(p, AST_STRING, F), X);
}
keyword_call(A) ::= NORMALIZE(T) LP expr(X) RP. { A = CALL("normalize", T, X); }
keyword_call(A) ::= NORMALIZE(T) LP expr(X) COMMA normal_form(F) RP. {
    A = CALL("normalize", T, X, F);
}
keyword_call(A) ::= POSITION(T) LP plain_expr(X) IN plain_expr(Y) RP. {
    A = CALL("position", T, Y, X);
}
keyword_call(A) ::= OVERLAY(T) LP argument_list(L) RP. {
    A = ast_add_all(p, CALL(T.text, T, NULL), L);
}
keyword_call(A) ::= SUBSTRING(T) LP argument_list(L) RP. {
    A = ast_add_all(p, CALL(T.text, T, NULL), L);
}
keyword_call(A) ::= OVERLAY(T) LP expr(X) PLACING expr(Y) FROM expr(S) length(N) RP. {
    A = CALL("overlay", T, X, Y, S, N);
}
keyword_call(A) ::= SUBSTRING(T) LP expr(X) FROM expr(S) length(N) RP. {
    A = CALL("substring", T, X, S, N);
}
keyword_call(A) ::= SUBSTRING(T) LP expr(X) FOR expr(N) FROM expr(S) RP. {
    A = CALL("substring", T, X, S, N);
}
keyword_call(A) ::= SUBSTRING(T) LP expr(X) FOR expr(N) RP. {
    Ast *length = ast_cast(p, N, type_builtin(p, "int4", T.offset), N->offset);
    A = CALL("substring", T, X, ast_number(p, "1", T.offset), length);
}
keyword_call(A) ::= SUBSTRING(T) LP expr(X) SIMILAR expr(Y) ESCAPE expr(E) RP. {
    A = CALL("substring", T, X, Y, E);
}
%type length {Ast *}
length(A) ::= .            { A = NULL; }
length(A) ::= FOR expr(X). { A = X; }
keyword_call(A) ::= TRIM(T) LP trim_side(N) trim_arguments(L) RP. {
    A = ast_add_all(p, CALL(N, T, NULL), L);
}
%type trim_side {const char *}
trim_side(A) ::= .         { A = "btrim"; }
trim_side(A) ::= BOTH.     { A = "btrim"; }
trim_side(A) ::= LEADING.  { A = "ltrim"; }
trim_side(A) ::= TRAILING. { A = "rtrim"; }
%type trim_arguments {AstList}
trim_arguments(A) ::= exprs(A).
trim_arguments(A) ::= FROM exprs(L).         { A = L; }
trim_arguments(A) ::= expr(X) FROM exprs(L). { A = L; PUSH(A, X); }

// Roles, owners and privileges.

statement(A) ::= create(H) role_word(U) role(R) with_word role_options(L). {
    A = STATEMENT(CREATE_ROLE, .role = {R, L, U});
    created(p, H, (NewName){{.name = R.name, .offset = R.offset}}, A);
}
statement(A) ::= ALTER role_word role(R) with_word role_options(L). {
    A = STATEMENT(ALTER_ROLE, .role = {R, L});
}
statement(A) ::= DROP role_word if_exists(E) roles(L). {
    A = STATEMENT(DROP_ROLE, .if_exists = E, .roles = L);
}
%type role_word {bool}
role_word(A) ::= ROLE|GROUP.   { A = false; }
role_word(A) ::= SQL_VALUE(T). { A = true; CHOOSE(T, "user"); }

%type role {RoleName}
role(A) ::= ID(T). { A = (RoleName){T.text, ROLE_NAMED, T.offset}; }
role(A) ::= SQL_VALUE(T). {
    bool of_session = !CHOOSE(T, "session_user", "current_user", "current_role");
    A = (RoleName){T.text, of_session ? ROLE_OF_SESSION : ROLE_CURRENT, T.offset};
}
%type roles {RoleNameList}
roles(A) ::= role(R).                { FIRST(A, R); }
roles(A) ::= roles(A) COMMA role(R). { PUSH(A, R); }

%type role_options {RoleOptionList}
role_options(A) ::= .                               { CLEAR(A); }
role_options(A) ::= role_options(A) role_option(O). { PUSH(A, O); }
%type role_option {RoleOption}
role_option(A) ::= ID(T).           { A = (RoleOption){T.text, T.offset}; }
role_option(A) ::= ID(T) STRING(S). { A = (RoleOption){T.text, T.offset, true, S.text}; }
role_option(A) ::= ID(T) NULL.      { A = (RoleOption){T.text, T.offset, true}; }
role_option(A) ::= ROLE(T) roles(L).          { A = (RoleOption){"role", T.offset, .roles = L}; }
role_option(A) ::= IN(T) ROLE|GROUP roles(L). { A = (RoleOption){"in role", T.offset, .roles = L}; }

statement(A) ::= GRANT granted(S) TO roles(L). { A = S, A->grant.grantees = L; }
statement(A) ::= REVOKE granted(S) FROM roles(L) cascade. {
    A = S, A->grant.grantees = L, A->grant.revoke = true;
}
%type granted {Statement *}
granted(A) ::= grant_words(L).                   { A = STATEMENT(GRANT_ROLE, .grant.words = L); }
granted(A) ::= grant_words(L) ON grant_scope(S). { A = S, A->grant.words = L; }
granted(A) ::= ALL ON grant_scope(S).            { A = S; }
granted(A) ::= ALL ID(T) ON grant_scope(S).      { A = S; CHOOSE(T, "privileges"); }
%type grant_words {StringList}
grant_words(A) ::= ID|SELECT|CREATE|RESERVED(T).                      { FIRST(A, T.text); }
grant_words(A) ::= grant_words(A) COMMA ID|SELECT|CREATE|RESERVED(T). { PUSH(A, T.text); }
%type grant_scope {Statement *}
grant_scope(A) ::= drop_targets(L).                { A = grant_new(p, OBJECT_TYPE_TABLE, L); }
grant_scope(A) ::= object_type(K) drop_targets(L). { A = grant_new(p, K, L); }
grant_scope(A) ::= ALL ID(T) IN SCHEMA drop_targets(L). {
    A = grant_new(p, OBJECT_TYPE_SCHEMA, L);
    A->grant.in_schemas = true;
    A->grant.type = CHOOSE(T, "tables", "functions") ? OBJECT_TYPE_FUNCTION : OBJECT_TYPE_TABLE;
}
grant_scope(A) ::= ALL SEQUENCES(T) IN SCHEMA drop_targets(L). {
    A = grant_new(p, OBJECT_TYPE_SCHEMA, L);
    parser_refuse(p, T.offset, "ALL SEQUENCES",
                  "INSERT on a table is enough for its serial and identity columns.");
}

statement(A) ::= ALTER TABLE if_exists(E) relation(N) OWNER TO role(R). {
    A = owner_change(p, OBJECT_TYPE_TABLE, E, (DropTarget){.name = N}, R);
}
statement(A) ::= ALTER MATERIALIZED VIEW if_exists(E) name(N) OWNER TO role(R). {
    A = owner_change(p, OBJECT_TYPE_MATERIALIZED_VIEW, E, (DropTarget){.name = N}, R);
}
statement(A) ::= ALTER SOURCE if_exists(E) name(N) OWNER TO role(R). {
    A = owner_change(p, OBJECT_TYPE_SOURCE, E, (DropTarget){.name = N}, R);
}
statement(A) ::= ALTER VIEW if_exists(E) name(N) OWNER TO role(R). {
    A = owner_change(p, OBJECT_TYPE_VIEW, E, (DropTarget){.name = N}, R);
}
statement(A) ::= ALTER SCHEMA if_exists(E) name(N) OWNER TO role(R). {
    A = owner_change(p, OBJECT_TYPE_SCHEMA, E, (DropTarget){.name = N}, R);
}
statement(A) ::= ALTER CONNECTION if_exists(E) name(N) OWNER TO role(R). {
    A = owner_change(p, OBJECT_TYPE_CONNECTION, E, (DropTarget){.name = N}, R);
}
statement(A) ::= ALTER SECRET if_exists(E) name(N) OWNER TO role(R). {
    A = owner_change(p, OBJECT_TYPE_SECRET, E, (DropTarget){.name = N}, R);
}
statement(A) ::= ALTER FUNCTION if_exists(E) drop_target(X) OWNER TO role(R). {
    A = owner_change(p, OBJECT_TYPE_FUNCTION, E, X, R);
}

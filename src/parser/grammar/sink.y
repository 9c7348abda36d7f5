// CREATE SINK. Which clauses a connector takes is for the statement to check.

statement(A) ::= create(H) SINK new_name(N) cluster(C) FROM name(R) INTO ID(T) sink_connection(K)
                 sink_clauses(S) with_options(W). {
    A = created(p, H, N, S), A->cluster = C;
    A->sink.relation = R, A->sink.connector = T.text, A->sink.connector_offset = T.offset;
    A->sink.connection = K, A->sink.with = W;
}
%type sink_connection {AstName}
sink_connection(A) ::= .                   { CLEAR(A); }
sink_connection(A) ::= CONNECTION name(N). { A = N; }

%type sink_clauses {Statement *}
sink_clauses(A) ::= sink_formatted(A).
sink_clauses(A) ::= sink_formatted(A) ENVELOPE ID(T). {
    A->sink.has_envelope = true;
    A->sink.envelope = CHOOSE(T, "none", "upsert", "debezium", "changes");
}
%type sink_formatted {Statement *}
sink_formatted(A) ::= sink_keyed(A).
sink_formatted(A) ::= sink_keyed(A) FORMAT format(F). { A->sink.format = *F; }
%type sink_keyed {Statement *}
sink_keyed(A) ::= sink_target(A).
sink_keyed(A) ::= sink_target(A) KEY(T) LP identifiers(L) RP not_enforced(E). {
    A->sink.key = L, A->sink.key_offset = T.offset, A->sink.not_enforced = E;
}
%type not_enforced {bool}
not_enforced(A) ::= .          { A = false; }
not_enforced(A) ::= NOT ID(T). { A = CHOOSE(T, "enforced") == 0; }

%type sink_target {Statement *}
sink_target(A) ::= .                   { A = STATEMENT(CREATE_SINK); }
sink_target(A) ::= LP RP.              { A = STATEMENT(CREATE_SINK); }
sink_target(A) ::= sink_options(A) RP.
%type sink_options {Statement *}
sink_options(A) ::= sink_before_option(A) option(O). { PUSH(A->sink.options, O); }
sink_options(A) ::= sink_before_option(A) HEADER STRING(T) sink_equals unnamed_value(V). {
    PUSH(A->sink.headers, {T.text, V, T.offset});
}
%type sink_before_option {Statement *}
sink_before_option(A) ::= LP. { A = STATEMENT(CREATE_SINK); }
sink_before_option(A) ::= sink_options(A) COMMA.
sink_equals ::= .
sink_equals ::= EQ.

statement(A) ::= ALTER SINK if_exists(E) name(N) SET options(L). {
    A = STATEMENT(ALTER_SINK, .name = N, .if_exists = E, .options = L);
}
statement(A) ::= ALTER SINK if_exists(E) name(N) OWNER TO role(R). {
    A = owner_change(p, OBJECT_TYPE_SINK, E, (DropTarget){.name = N}, R);
}

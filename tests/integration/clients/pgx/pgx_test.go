// Checks pgx against the database at $DATABASE_URL, which holds shop.sql.
package clients

import (
	"context"
	"database/sql"
	"errors"
	"os"
	"reflect"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	_ "github.com/jackc/pgx/v5/stdlib"
)

var ctx = context.Background()

type sample struct {
	Flag     bool
	Large    int64
	Wide     float64
	Exact    string
	Words    string
	Bytes    []byte
	Day      time.Time
	Instant  time.Time
	Span     time.Duration
	Numbers  []int32
	Labels   []string
	Optional *int16
}

func connect(t *testing.T) *pgx.Conn {
	connection, err := pgx.Connect(ctx, os.Getenv("DATABASE_URL"))
	must(t, err)
	t.Cleanup(func() { connection.Close(ctx) })
	return connection
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func expect(t *testing.T, expected, actual any) {
	t.Helper()
	if !reflect.DeepEqual(expected, actual) {
		t.Fatalf("expected %#v, got %#v", expected, actual)
	}
}

func column[T any](t *testing.T, connection *pgx.Conn, query string, args ...any) []T {
	t.Helper()
	rows, _ := connection.Query(ctx, query, args...)
	values, err := pgx.CollectRows(rows, pgx.RowTo[T])
	must(t, err)
	return values
}

func TestValuesInEveryMode(t *testing.T) {
	const columns = "flag, large, wide, exact, words, bytes, day, instant, span, " +
		"numbers, labels, small"
	connection := connect(t)
	s := sample{true, -1 << 63, 1e-300, "-12.3400", "naïve 'é'", []byte{0, 255},
		time.Date(1999, 12, 31, 0, 0, 0, 0, time.UTC), time.Date(2024, 3, 31, 1, 30, 0, 5000, time.UTC),
		90 * time.Minute, []int32{1, -3}, []string{"a,b", "", "NULL"}, nil}
	for _, mode := range []pgx.QueryExecMode{pgx.QueryExecModeCacheStatement,
		pgx.QueryExecModeCacheDescribe, pgx.QueryExecModeDescribeExec, pgx.QueryExecModeExec,
		pgx.QueryExecModeSimpleProtocol} {
		_, err := connection.Exec(ctx,
			"INSERT INTO samples ("+columns+") VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12)",
			mode, s.Flag, s.Large, s.Wide, s.Exact, s.Words, s.Bytes, s.Day, s.Instant, s.Span,
			s.Numbers, s.Labels, s.Optional)
		must(t, err)
		rows, _ := connection.Query(ctx, "DELETE FROM samples RETURNING "+columns, mode)
		read, err := pgx.CollectOneRow(rows, pgx.RowToStructByPos[sample])
		must(t, err)
		read.Instant = read.Instant.UTC()
		expect(t, s, read)
	}
}

func TestABatchIsOneTransaction(t *testing.T) {
	connection := connect(t)
	send := func(ids ...int) error {
		batch := &pgx.Batch{}
		for _, id := range ids {
			batch.Queue("INSERT INTO notes (id) VALUES ($1)", id)
		}
		return connection.SendBatch(ctx, batch).Close()
	}
	must(t, send(1, 2))
	var failure *pgconn.PgError
	expect(t, true, errors.As(send(3, 1, 4), &failure))
	expect(t, "23505 notes_pkey", failure.Code+" "+failure.ConstraintName)
	expect(t, []int{1, 2}, column[int](t, connection, "SELECT id FROM notes ORDER BY id"))
}

func TestCopyFrom(t *testing.T) {
	connection := connect(t)
	count, err := connection.CopyFrom(ctx, pgx.Identifier{"orders"},
		[]string{"id", "customer_id", "amount"},
		pgx.CopyFromSlice(5000, func(i int) ([]any, error) { return []any{100 + i, 3, 0.25}, nil }))
	must(t, err)
	expect(t, int64(5000), count)
	expect(t, []string{"1250.00"},
		column[string](t, connection, "SELECT sum(amount) FROM orders WHERE customer_id = $1", 3))
}

func TestDatabaseSQL(t *testing.T) {
	database, err := sql.Open("pgx", os.Getenv("DATABASE_URL"))
	must(t, err)
	defer database.Close()
	must(t, database.Ping())
	options := &sql.TxOptions{Isolation: sql.LevelSerializable, ReadOnly: true}
	transaction, err := database.BeginTx(ctx, options)
	must(t, err)
	var total float64
	must(t, transaction.QueryRow("SELECT total FROM revenue WHERE region = $1", "north").Scan(&total))
	expect(t, 30.5, total)
	must(t, transaction.Commit())
}

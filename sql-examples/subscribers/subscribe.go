// Prints every change to the view `revenue`. Usage: go run . URL
package main

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/jackc/pgx/v5"
)

func main() {
	ctx := context.Background()
	connection, err := pgx.Connect(ctx, os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	defer connection.Close(ctx)

	// pgx hands over each row as it arrives, so a subscription is an ordinary query.
	rows, err := connection.Query(ctx, "SUBSCRIBE (SELECT region, total FROM revenue)")
	if err != nil {
		log.Fatal(err)
	}
	var timestamp, diff int64
	var region, total string
	_, err = pgx.ForEachRow(rows, []any{&timestamp, &diff, &region, &total}, func() error {
		_, err := fmt.Println(timestamp, diff, region, total)
		return err
	})
	if err != nil {
		log.Fatal(err)
	}
}

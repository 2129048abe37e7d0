package relocate

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"strings"

	_ "modernc.org/sqlite" // the driver
)

// rewriteDatabase moves the text in every table, or in none.
func (m mover) rewriteDatabase(ctx context.Context, path string) (err error) {
	const settings = "mode=rw&_pragma=trusted_schema(0)&_pragma=synchronous(OFF)&_pragma=temp_store(MEMORY)"
	db, err := sql.Open("sqlite", (&url.URL{Scheme: "file", Path: path, RawQuery: settings}).String())
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	columns, err := texts(ctx, tx, `SELECT format('"%w"' || char(31) || '"%w"', t.name, c.name) FROM pragma_table_list t, pragma_table_info(t.name) c
		WHERE t.type = 'table' AND t.name NOT LIKE 'sqlite_%'`)
	if err == nil {
		_, err = tx.ExecContext(ctx, "CREATE TEMP TABLE moved (was TEXT PRIMARY KEY, becomes TEXT)")
	}
	for _, names := range columns {
		if table, column, _ := strings.Cut(names, "\x1f"); err == nil {
			err = m.rewriteColumn(ctx, tx, table, column)
		}
	}
	if err != nil {
		return errors.Join(err, tx.Rollback())
	}
	return tx.Commit()
}

// rewriteColumn takes names that are quoted.
func (m mover) rewriteColumn(ctx context.Context, tx *sql.Tx, table, column string) error {
	values, err := texts(ctx, tx, fmt.Sprintf("SELECT %[2]s FROM main.%[1]s WHERE typeof(%[2]s) = 'text' AND instr(%[2]s, '/')", table, column))
	changed := false
	for _, value := range values {
		if moved := m.text(value); err == nil && moved != value {
			changed = true
			_, err = tx.ExecContext(ctx, "REPLACE INTO temp.moved VALUES (?, ?)", value, moved)
		}
	}
	if err == nil && changed {
		_, err = tx.ExecContext(ctx, fmt.Sprintf("UPDATE main.%[1]s AS t SET %[2]s = m.becomes FROM temp.moved m WHERE m.was = t.%[2]s", table, column))
	}
	return err
}

func texts(ctx context.Context, tx *sql.Tx, query string) (found []string, err error) {
	rows, err := tx.QueryContext(ctx, query)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		var text string
		if err := rows.Scan(&text); err != nil {
			return nil, err
		}
		found = append(found, text)
	}
	return found, rows.Err()
}

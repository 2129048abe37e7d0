package store

import (
	"database/sql"
	"errors"
	"reflect"
	"slices"

	"modernc.org/libc"
	sqlite3 "modernc.org/sqlite/lib"
)

// A body that goes through SQL is copied twice on its way in, and twice on its
// way out. A large one goes through SQLite's incremental I/O instead, which the
// driver does not offer: https://sqlite.org/c3ref/blob_open.html.

// readBody fills body, which must have the size of the stored one.
func readBody(conn *sql.Conn, seq int64, body []byte) error {
	return transferBody(conn, seq, body, false)
}

// writeBody fills in an event that was inserted with zeroblob(len(body)).
func writeBody(conn *sql.Conn, seq int64, body []byte) error {
	return transferBody(conn, seq, body, true)
}

func transferBody(conn *sql.Conn, seq int64, body []byte, write bool) error {
	return conn.Raw(func(driverConn any) error {
		db := uintptr(reflect.ValueOf(driverConn).Elem().FieldByName("db").Uint())
		tls := libc.NewTLS()
		defer tls.Close()
		// SQLite is given only memory of its own.
		const bufferBytes = 64 << 10
		buffer := tls.Alloc(bufferBytes)
		defer tls.Free(bufferBytes)

		blob, err := openBody(tls, db, seq, write)
		if err != nil {
			return err
		}
		var offset, code int32
		for piece := range slices.Chunk(body, bufferBytes) {
			size, staged := int32(len(piece)), libc.GoBytes(buffer, len(piece))
			if write {
				copy(staged, piece)
				code = sqlite3.Xsqlite3_blob_write(tls, blob, buffer, size, offset)
			} else {
				code = sqlite3.Xsqlite3_blob_read(tls, blob, buffer, size, offset)
				copy(piece, staged)
			}
			if offset += size; code != sqlite3.SQLITE_OK {
				break
			}
		}
		return errors.Join(sqliteError(tls, code), sqliteError(tls, sqlite3.Xsqlite3_blob_close(tls, blob)))
	})
}

func openBody(tls *libc.TLS, db uintptr, seq int64, write bool) (blob uintptr, err error) {
	const scratchBytes = 32
	scratch := tls.Alloc(scratchBytes)
	defer tls.Free(scratchBytes)
	schema, table, column, handle := scratch, scratch+8, scratch+16, scratch+24
	copy(libc.GoBytes(schema, 8), "main\x00")
	copy(libc.GoBytes(table, 8), "events\x00")
	copy(libc.GoBytes(column, 8), "body\x00")
	code := sqlite3.Xsqlite3_blob_open(tls, db, schema, table, column, seq, libc.Bool32(write), handle)
	return libc.AtomicLoadPUintptr(handle), sqliteError(tls, code)
}

// resultError is like the driver's own, which only the driver can make.
type resultError struct {
	code    int
	message string
}

func (e resultError) Error() string { return e.message }
func (e resultError) Code() int     { return e.code }

func sqliteError(tls *libc.TLS, code int32) error {
	if code == sqlite3.SQLITE_OK {
		return nil
	}
	return resultError{int(code), libc.GoString(sqlite3.Xsqlite3_errstr(tls, code))}
}

// Package ctxio ends a long copy when its context does, between two reads or writes.
package ctxio

import (
	"context"
	"io"
)

// Reader returns a reader that fails once ctx has ended.
func Reader(ctx context.Context, r io.Reader) io.Reader { return whileAlive(ctx, r.Read) }

// Writer returns a writer that fails once ctx has ended.
func Writer(ctx context.Context, w io.Writer) io.Writer { return whileAlive(ctx, w.Write) }

// transfer is a Read or a Write.
type transfer func(p []byte) (int, error)

func (t transfer) Read(p []byte) (int, error)  { return t(p) }
func (t transfer) Write(p []byte) (int, error) { return t(p) }

func whileAlive(ctx context.Context, next transfer) transfer {
	return func(p []byte) (int, error) {
		if err := ctx.Err(); err != nil {
			return 0, err
		}
		return next(p)
	}
}

package store

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/oc-runtime/oc/internal/contract"
	"github.com/oc-runtime/oc/internal/fsutil"
	"github.com/oc-runtime/oc/internal/localrun/hands"
	"github.com/oc-runtime/oc/internal/localrun/store/relocate"
	"github.com/oc-runtime/oc/internal/localrun/store/trace"
)

// Fork makes a new session that is a copy of another, under a new origin. isolated says whether its brain
// sees a box's paths. Like any new session, it is removed again if nothing happens in it.
func (s Store) Fork(ctx context.Context, id string, origin Origin, isolated bool) (*Writer, error) {
	lock, err := s.lock(ctx, id)
	if err != nil {
		return nil, err
	}
	defer lock.Close()
	original := filepath.Join(s.dir, id)
	origin.ForkOf = id
	fork, err := s.createWith(ctx, func(dir, final string) error {
		if err := hands.CopyTree(ctx, dir, original, filepath.Join(original, HomeName), filepath.Join(original, ScratchName)); err != nil {
			return err
		}
		for _, name := range []string{keptName, unusedName, databaseName + "-shm"} {
			if err := os.RemoveAll(filepath.Join(dir, name)); err != nil {
				return err
			}
		}
		home := filepath.Join(final, HomeName)
		if isolated {
			home = contract.BoxHome
		}
		return cmp.Or(s.settle(ctx, dir, original, home, origin), pointOutputsAt(ctx, dir, final))
	})
	if err != nil {
		return nil, err
	}
	fork.inherited = fork.lastSeq
	if err := os.WriteFile(filepath.Join(fork.Dir, unusedName), nil, 0o600); err != nil {
		return nil, errors.Join(err, fork.Close())
	}
	return fork, nil
}

// settle gives the copy in dir its origin, and a checkpoint that fits the home that its brain will see.
func (s Store) settle(ctx context.Context, dir, original, home string, origin Origin) (err error) {
	lock, err := s.lock(ctx, filepath.Base(dir))
	if err != nil {
		return err
	}
	w, err := s.write(ctx, filepath.Base(dir), lock)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, w.Close()) }()
	encoded, _ := json.Marshal(origin) // strings always encode
	if _, err := w.db.ExecContext(ctx, "UPDATE session SET origin = ?, created = ?", string(encoded), timestamp(time.Now())); err != nil || w.lastSeq == 0 {
		return err
	}
	files := filepath.Join(dir, HomeName)
	if err := w.Restore(files); err != nil {
		return err
	}
	moves := map[string]string{}
	for _, before := range w.homes(original) {
		// A brain may know its home by either path.
		moves[before], moves[realHome(before)] = home, realHome(home)
	}
	if err := relocate.State(ctx, filepath.Join(files, contract.StateDirInHome), moves); err != nil {
		return err
	}
	checkpoint, err := w.Checkpoint(files, w.totals)
	if err == nil {
		_, err = w.EndTurn(checkpoint)
	}
	return err
}

// realHome leaves a box's path alone, whatever /home links to on this machine.
func realHome(home string) string {
	if home == contract.BoxHome {
		return home
	}
	return fsutil.RealPath(home)
}

// homes are those that the state of the session in dir may name: its own, and the one that the brain was last told of.
// They differ if the folder has moved since, and in a fork that has yet to post a turn.
func (w *Writer) homes(dir string) []string {
	homes := []string{filepath.Join(dir, HomeName)}
	if w.Origin.Image != "" {
		homes[0] = contract.BoxHome
	}
	reader, err := trace.Read(w.Dir)
	if err != nil {
		return homes
	}
	defer reader.Close()
	for turn := reader.Turns(); turn > 0; turn-- {
		span, _ := reader.Span(turn)
		for record, err := range reader.Records(span) {
			var request contract.TurnRequest
			if err != nil || record.Type != trace.TypeTurnRequest || reader.Decode(record, &request) != nil {
				continue
			}
			if home, found := strings.CutSuffix(request.Config.StateDir, "/"+contract.StateDirInHome); found && filepath.IsAbs(home) {
				return append(homes, home)
			}
		}
	}
	return homes
}

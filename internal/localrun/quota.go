package localrun

import (
	"errors"
	"fmt"
)

// What one turn may leave on the disk, over all its attempts. A real turn has a few thousand events at most.
const (
	maxTurnEvents      = 200_000
	maxTurnEventBytes  = 1 << 30
	maxTurnOutputBytes = 8 << 30
)

var errTurnTooLarge = errors.New("the turn reached its limit")

// quota counts what a turn has stored: events, the bytes of their bodies, and those behind a content_ref.
type quota struct{ events, eventBytes, outputBytes int64 }

// check fails once there is no room for another event.
func (q quota) check() error {
	switch {
	case q.events >= maxTurnEvents:
		return fmt.Errorf("%w of %d events", errTurnTooLarge, maxTurnEvents)
	case q.eventBytes >= maxTurnEventBytes:
		return fmt.Errorf("%w of %d GB of events", errTurnTooLarge, maxTurnEventBytes>>30)
	case q.outputBytes >= maxTurnOutputBytes:
		return fmt.Errorf("%w of %d GB of command output", errTurnTooLarge, maxTurnOutputBytes>>30)
	}
	return nil
}

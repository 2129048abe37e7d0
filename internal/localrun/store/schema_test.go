package store

import (
	"fmt"
	"strings"
	"testing"

	"github.com/oc-runtime/oc/internal/problem"
)

func TestNewerFormatIsLeftAlone(t *testing.T) {
	w, home, _ := newSession(t)
	endTurn(w, home)
	must(w.db.Exec(fmt.Sprint("PRAGMA user_version = ", FormatVersion+1)))
	if _, err := w.store.Read(t.Context(), w.ID); err == nil || !strings.Contains(err.Error(), "has format 3") || problem.HintOf(err) != "upgrade oc" {
		t.Errorf("got %v", err)
	}
}

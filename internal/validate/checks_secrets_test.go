package validate

import (
	"os"
	"strings"
	"testing"

	"github.com/oc-runtime/oc/internal/testkit"
)

func TestStateThatCannotBeSearchedIsNoPass(t *testing.T) {
	h, err := newSuite(t.Context(), newLab(t).fromSource(t, "")).newHarness(staging{})
	must(t, err)
	defer h.rig.Close()
	if found := h.findKey(); found != nil {
		t.Errorf("with no state: %s", found.got)
	}
	// Permissions would not stop root, but a folder in place of a file does.
	must(t, os.Mkdir(h.rig.Log+".1", 0o700))
	if found := h.findKey(); found == nil || !strings.Contains(found.got, "could not be searched") {
		t.Errorf("with a log that cannot be read: %+v", found)
	}
	must(t, os.Remove(h.rig.Log+".1"))
	testkit.WriteFiles(t, h.dir, map[string]string{"brain.log.1": h.rig.Gateway.Placeholder()})
	if found := h.findKey(); found == nil || found.got != "it is in the brain's log" {
		t.Errorf("with the key in the older log: %+v", found)
	}
}

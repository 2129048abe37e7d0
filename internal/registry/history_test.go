package registry

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/oc-runtime/oc/internal/problem"
	"github.com/oc-runtime/oc/internal/testkit"
)

// A rollback undoes the latest promotion that still stands, as far back as the history goes.
func TestHistoryIsAStack(t *testing.T) {
	testkit.Property(t, func(t *rapid.T) {
		var h history
		var stack []string
		remembered := rapid.SampledFrom([]int{3, 6, maxHistory}).Draw(t, "remembered")
		for _, move := range rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b", "c", "back", "back"}), 10, 40).Draw(t, "moves") {
			step, ok := h.previous()
			forgetful := len(h.Steps) == remembered
			if ok && (len(stack) < 2 || step.Digest != stack[len(stack)-2]) || !ok && len(stack) > 1 && !forgetful {
				t.Fatalf("after %+v a rollback leads to %q, but the stack is %q", h.Steps, step.Digest, stack)
			}
			if move == "back" && ok {
				h.Steps, stack = append(h.Steps, Step{Action: RolledBack, Digest: step.Digest}), stack[:len(stack)-1]
			} else if move != "back" && move != h.current().Digest {
				h.Steps, stack = append(h.Steps, Step{Action: Promoted, Digest: move}), append(stack, move)
			}
			h.Steps = h.Steps[max(0, len(h.Steps)-remembered):]
		}
	})
}

func TestChannelMovedByAnotherTool(t *testing.T) {
	onEachStore(t, func(t *testing.T, repository string) {
		ctx, r := t.Context(), openFresh(t, repository)
		publishVersions(t, repository, "1.0.0", "2.0.0", "3.0.0")
		must(r.Promote(ctx, "1.0.0", "stable", false))
		for _, tag := range []string{"stable", "latest"} {
			if err := r.putManifest(ctx, tag, must(r.require(ctx, "2.0.0"))); err != nil {
				t.Fatal(err)
			}
		}
		must(r.Promote(ctx, "3.0.0", "stable", false))
		must(r.Rollback(ctx, "stable", false))
		must(r.Rollback(ctx, "stable", false))
		if diff := cmp.Diff([]string{"rollback 1.0.0", "rollback 2.0.0", "promote 3.0.0", "found 2.0.0", "promote 1.0.0"}, movesOf(t, r)); diff != "" {
			t.Error(diff)
		}
		if others := must(r.List(ctx)).OtherTags; !slices.Equal(others, []string{"latest"}) {
			t.Errorf("the other tags are %q", others)
		}
	})
}

// testdata/format1 is frozen: it stands for what is in people's registries.
func TestFormat1StaysReadable(t *testing.T) {
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS("testdata/format1")); err != nil {
		t.Fatal(err)
	}
	ctx, r := t.Context(), openFresh(t, "oci:"+dir)
	var versions []string
	for _, v := range must(r.List(ctx)).Versions {
		versions = append(versions, fmt.Sprint(v.Version, " ", v.Report, " ", v.Channels))
	}
	if diff := cmp.Diff([]string{"2.0.0 none []", "1.1.0+ci.7 pass [stable]", "1.0.0 pass []"}, versions); diff != "" {
		t.Error(diff)
	}
	d := must(newTestClient(t).Inspect(ctx, "oci:"+dir+":stable", Gate{}))
	if d.Name != "demo" || d.Report.Checks[0].ID != "health.ready" || d.Source.Commit != "c0ffee" || !d.Source.Dirty || d.SBOM.Components[0].Name != "zod" {
		t.Errorf("the release was read as %s", must(json.Marshal(d)))
	}
	must(r.Rollback(ctx, "stable", false))
	if diff := cmp.Diff([]string{"rollback 1.0.0", "rollback 1.1.0+ci.7", "promote 2.0.0", "promote 1.1.0+ci.7", "promote 1.0.0"}, movesOf(t, r)); diff != "" {
		t.Error(diff)
	}
}

func TestNewerFormatsAreRefused(t *testing.T) {
	ctx, r := t.Context(), openFresh(t, "oci:"+t.TempDir())
	report := Attachment{Kind: "application/vnd.opencomputer.runtime.report.v2+json", Content: []byte(`{"ok":true}`)}
	must(r.Publish(ctx, Release{Version: "1.0.0", Artifact: testImage(1, "amd64"), Attachments: []Attachment{report}}))
	_, err := r.Promote(ctx, "1.0.0", "stable", false)
	wantProblem(t, err, problem.Local, "newer format")

	must(r.putDocument(ctx, historyPrefix+"stable", document{artifactType: historyType, content: []byte(`{"format":2,"steps":"elsewhere"}`)}))
	_, err = r.Promote(ctx, "1.0.0", "stable", true)
	wantProblem(t, err, problem.Local, "has format 2")

	dir := t.TempDir()
	testkit.WriteFiles(t, dir, map[string]string{markerFile: `{"imageLayoutVersion":"2.0.0"}`})
	wantProblem(t, openFresh(t, "oci:"+dir).CheckAccess(ctx), problem.Local, `version "2.0.0"`)
}

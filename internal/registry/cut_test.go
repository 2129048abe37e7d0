package registry

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/oc-runtime/oc/internal/problem"
	"github.com/oc-runtime/oc/internal/testkit/registrytest"
)

// atEachRequest has trial lose its network at the first request, then at the
// second, and so on; both before that request takes effect, and after.
func atEachRequest(t *testing.T, referrersAPI bool, trial func(repository string, cut func(run func() error) error)) {
	for name, fault := range map[string]registrytest.Fault{"before": registrytest.CutRequest, "after": registrytest.LoseAnswer} {
		for n := 1; ; n++ {
			server := registrytest.InMemory(t, referrersAPI)
			outage, reached := registrytest.Outage(n, fault)
			trial(fmt.Sprintf("%s/cut/%s-%d", server.Host, name, n), func(run func() error) error {
				server.Inject(outage)
				defer server.Inject(nil)
				err := run()
				if err != nil {
					wantProblem(t, err, problem.Transient, "")
				}
				return err
			})
			if !reached() {
				t.Logf("cut %s each of %d requests", name, n-1)
				break
			}
		}
	}
}

func TestPublishCutAtEachRequest(t *testing.T) {
	t.Parallel()
	release := testRelease("1.0.0", testIndex(1))
	whole := registrytest.Tagged{Digest: digestOf(must(release.Artifact.RawManifest())).String(), Referrers: 3}
	for _, referrersAPI := range []bool{false, true} {
		atEachRequest(t, referrersAPI, func(repository string, cut func(func() error) error) {
			publish := func() error {
				_, err := openFresh(t, repository).Publish(t.Context(), release)
				return err
			}
			err := cut(publish)
			if got, tagged := registrytest.Audit(t, repository)["1.0.0"]; (tagged || err == nil) && got != whole {
				t.Fatalf("%s: after the cut (%v) the version is %+v, want none or %+v", repository, err, got, whole)
			}
			err = publish()
			if got := registrytest.Audit(t, repository)["1.0.0"]; err != nil || got != whole {
				t.Fatalf("%s: after another try (%v) the version is %+v, want %+v", repository, err, got, whole)
			}
		})
	}
}

func TestChannelMoveCutAtEachRequest(t *testing.T) {
	t.Parallel()
	images := []Artifact{testImage(1, "amd64"), testImage(2, "amd64"), testImage(3, "amd64")}
	for name, c := range map[string]struct {
		move func(t *testing.T, r *Repository) (Move, error)
		want []string
	}{
		"promote": {
			func(t *testing.T, r *Repository) (Move, error) {
				return r.Promote(t.Context(), "1.0.0", "stable", true)
			},
			[]string{"promote 1.0.0", "promote 3.0.0", "promote 2.0.0", "promote 1.0.0"},
		},
		"rollback": {
			func(t *testing.T, r *Repository) (Move, error) { return r.Rollback(t.Context(), "stable", false) },
			[]string{"rollback 2.0.0", "promote 3.0.0", "promote 2.0.0", "promote 1.0.0"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			atEachRequest(t, false, func(repository string, cut func(func() error) error) {
				r := openFresh(t, repository)
				for i, image := range images {
					version := fmt.Sprintf("%d.0.0", i+1)
					must(r.Publish(t.Context(), Release{Version: version, Artifact: image}))
					must(r.Promote(t.Context(), version, "stable", true))
				}
				move := func() error {
					_, err := c.move(t, openFresh(t, repository))
					return err
				}
				if cut(move) != nil {
					tags, channel := registrytest.Audit(t, repository), must(r.List(t.Context())).Channels[0]
					if tags["stable"].Digest != channel.Digest || tags["stable"] != tags[channel.Version] {
						t.Fatalf("%s: the channel is listed as %+v, but the tags are %+v", repository, channel, tags)
					}
					if err := move(); err != nil {
						t.Fatalf("%s: another try: %v", repository, err)
					}
				}
				if diff := cmp.Diff(c.want, movesOf(t, r)); diff != "" {
					t.Fatalf("%s: the channel did not move exactly once:\n%s", repository, diff)
				}
			})
		})
	}
}

// movesOf returns the history of a repository's first channel, the latest first.
func movesOf(t *testing.T, r *Repository) (moves []string) {
	for _, step := range must(r.List(t.Context())).Channels[0].History {
		moves = append(moves, fmt.Sprint(step.Action, " ", step.Version))
	}
	return moves
}

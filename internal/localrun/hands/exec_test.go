package hands

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/oc-runtime/oc/internal/project"
	"github.com/oc-runtime/oc/internal/testkit"
)

func testCommands(t *testing.T, b testBox) {
	for _, c := range []struct {
		command string
		want    outcome
	}{
		{"", outcome{}},
		{"echo out; echo err >&2; exit 3", outcome{3, "out\n", "err\n"}},
		{"echo a; echo b >/dev/stdout; echo c >/dev/stderr", outcome{0, "a\nb\n", "c\n"}},
		{`printf 'a\0\377\036'`, outcome{Stdout: "a\x00\xff\x1e"}},
		{"printf %s 'é\xc3' \"it's\" '\\n\n'", outcome{Stdout: "é\xc3it's\\n\n"}},
		{"cat; export X=1; cd /", outcome{}},
		{`[[ . -ef /workspace && -z $X ]] && echo fresh`, outcome{Stdout: "fresh\n"}},
		{"yes | head -n 1", outcome{Stdout: "y\n"}},
		{"kill -INT $$; echo ignored", outcome{Code: 130}},
		{"kill -9 0", outcome{Code: 137}},
		{"kill -9 $PPID", outcome{Code: 137}},
		{"chmod 0 /workspace", outcome{}},
		{"echo back; ls >/dev/null", outcome{Stdout: "back\n"}},
	} {
		if diff := cmp.Diff(c.want, b.try(c.command)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", c.command, diff)
		}
	}
	_, err := b.Exec(t.Context(), "echo \x00", 0, io.Discard, io.Discard)
	wantError(t, err, "NUL")
}

func testCleanEnvironment(t *testing.T, b testBox) {
	if env := b.sh("env"); strings.Contains(env, "dummy-secret") || !strings.Contains(env, "LANG=C.UTF-8\n") {
		t.Errorf("the environment is:\n%s", env)
	}
}

func testLarge(t *testing.T, b testBox) {
	text := strings.Repeat("0123456789abcde\n", 1<<16)
	if got := b.try("cat; cat <<'END'\n" + text + "END\nexit 7"); got != (outcome{Code: 7, Stdout: text}) {
		t.Errorf("a 1 MB command gave exit %d, %d bytes and %q", got.Code, len(got.Stdout), got.Stderr)
	}
	if got := b.try("head -c 9000000 /dev/zero >&2 & head -c 8000000 /dev/zero; wait"); len(got.Stdout) != 8e6 || len(got.Stderr) != 9e6 {
		t.Errorf("got %d and %d bytes", len(got.Stdout), len(got.Stderr))
	}
}

func testParallel(t *testing.T, b testBox) {
	const calls = 6
	b.sh("mkdir met")
	var all sync.WaitGroup
	for i := range calls {
		all.Go(func() {
			// No call can end before all have begun.
			got := b.try(fmt.Sprintf("echo %d; : >met/%[1]d; until set -- met/*; (($# == %d)); do sleep 0.05; done; exit %[1]d", i, calls))
			if got != (outcome{Code: i, Stdout: fmt.Sprintln(i)}) {
				t.Errorf("call %d got %+v", i, got)
			}
		})
	}
	all.Wait()
}

func testTimeout(t *testing.T, b testBox) {
	for _, command := range []string{"trap '' TERM; sleep 600", "kill -STOP $$", "yes"} {
		result, err := b.Exec(t.Context(), command, 50*time.Millisecond, io.Discard, io.Discard)
		if err != nil || result != (Result{ExitCode: 124, TimedOut: true}) {
			t.Errorf("%s: %+v, %v", command, result, err)
		}
	}
}

func testCancel(t *testing.T, b testBox) {
	bystander, sleep := newSleeper(), newSleeper()
	b.sh(string(bystander) + " &")
	command, count := fmt.Sprintf("echo so far; (%s &); %[1]s & ", sleep), 2
	if runtime.GOOS == "linux" {
		command, count = command+"setsid "+string(sleep)+" & ", 3
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var stdout strings.Builder
	failure := make(chan error)
	go func() {
		_, err := b.Exec(ctx, command+"wait", patience, &stdout, io.Discard)
		failure <- err
	}()
	sleep.await(t, count)
	cancel()
	if err := <-failure; !errors.Is(err, context.Canceled) || stdout.String() != "so far\n" {
		t.Errorf("got %q and %v", stdout.String(), err)
	}
	sleep.await(t, 0)
	bystander.await(t, 1)
}

func testFailingWriter(t *testing.T, b testBox) {
	full := errors.New("disk full")
	_, err := b.Exec(t.Context(), "yes", patience, writerFunc(func([]byte) (int, error) { return 0, full }), io.Discard)
	if !errors.Is(err, full) {
		t.Errorf("got %v", err)
	}
}

func testBackground(t *testing.T, b testBox) {
	// The job writes more than a pipe holds, and only during the second call.
	first := b.try("mkfifo go done; { cat go; head -c 200000 /dev/zero && echo late >&2 && echo alive >done; } & echo first")
	second := b.try("echo >go; cat done")
	if diff := cmp.Diff([]outcome{{Stdout: "first\n"}, {Stdout: "alive\n"}}, []outcome{first, second}); diff != "" {
		t.Error(diff)
	}
}

// BenchmarkTrue alternates a call of `true` with a bare `bash -c true`, and
// compares their medians, so that other load on the machine weighs on both.
func BenchmarkTrue(b *testing.B) {
	for _, engine := range []Engine{Bubblewrap, Host, Container} {
		b.Run(string(engine), func(b *testing.B) {
			box := newRig(b, engine).open(b, project.Hands{})
			box.sh("true")
			program := testkit.Need(b, "bash")
			var bare, calls []time.Duration
			for b.Loop() {
				start := time.Now()
				bash := exec.CommandContext(b.Context(), program, "-c", "true")
				bash.Env = cleanEnviron("/tmp")
				if err := bash.Run(); err != nil {
					b.Fatal(err)
				}
				between := time.Now()
				box.sh("true")
				bare, calls = append(bare, between.Sub(start)), append(calls, time.Since(between))
			}
			b.ReportMetric(median(calls), "ns/op")
			b.ReportMetric(median(calls)/median(bare), "x-bare")
		})
	}
}

func median(times []time.Duration) float64 {
	slices.Sort(times)
	return float64(times[len(times)/2])
}

// BenchmarkFirstCall covers choosing an engine, starting it, one call and closing it.
func BenchmarkFirstCall(b *testing.B) {
	for _, engine := range []Engine{Bubblewrap, Host, Container} {
		b.Run(string(engine), func(b *testing.B) {
			r := newRig(b, engine)
			for b.Loop() {
				box := r.open(b, project.Hands{})
				box.sh("true")
				box.Close()
			}
		})
	}
}

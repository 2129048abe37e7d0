// Package browser uses a page in headless Chromium as a person would: by what is visible, with real clicks and keys.
package browser

import (
	"context"
	_ "embed"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"

	"github.com/oc-runtime/oc/internal/testkit"
)

// The widths of a laptop's window, and of half of it.
const (
	Wide   = 1360
	Narrow = Wide / 2
	height = 820
)

//go:embed page.js
var pageScript string

// Tab fails its test at any error in its console.
type Tab struct {
	testing.TB
	ctx context.Context
	// offline means that the test has taken the server away, so a request may fail.
	offline atomic.Bool
}

// Start opens a browser with an empty profile, which ends with the test.
func Start(t testing.TB) *Tab {
	t.Helper()
	program, home := testkit.Need(t, "chromium"), t.TempDir()
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(program), chromedp.DisableGPU,
		chromedp.NoInheritEnv, chromedp.Env("HOME="+home, "PATH="+os.Getenv("PATH")),
		chromedp.Flag("disable-component-update", true), chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))
	if os.Geteuid() == 0 { // Chromium's sandbox refuses root
		options = append(options, chromedp.NoSandbox)
	}
	ctx, cancel := chromedp.NewExecAllocator(context.Background(), options...)
	t.Cleanup(cancel)
	return newTab(ctx, t)
}

// NewTab opens another in the same browser.
func (t *Tab) NewTab() *Tab { return newTab(t.ctx, t.TB) }

func newTab(parent context.Context, t testing.TB) *Tab {
	ctx, cancel := chromedp.NewContext(parent)
	tab, console := &Tab{TB: t, ctx: ctx}, chromedp.Console(ctx)
	var listening sync.WaitGroup
	listening.Go(func() {
		for message, err := range console {
			if err != nil {
				return
			}
			if (message.Type == chromedp.ConsoleError || message.Type == chromedp.ConsoleException) && (message.Source != "network" || !tab.offline.Load()) {
				t.Errorf("the console has an error: %s (%s)", message.Text, message.URL)
			}
		}
	})
	t.Cleanup(func() {
		cancel()
		listening.Wait()
	})
	tab.Look(Wide, "light")
	return tab
}

// AllowFailedRequests keeps those out of the console's errors from now on.
func (t *Tab) AllowFailedRequests() { t.offline.Store(true) }

func (t *Tab) check(err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

// Look sets the window's width, and the system's theme.
func (t *Tab) Look(width int64, theme string) {
	t.Helper()
	t.check(chromedp.Do(t.ctx, chromedp.EmulateViewport(width, height)))
	_, err := chromedp.Call(t.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: theme}}})
	t.check(err)
}

// Open returns once the address has loaded.
func (t *Tab) Open(address string) {
	t.Helper()
	t.check(chromedp.Do(t.ctx, chromedp.Navigate(address)))
}

// Eval returns the value of an expression, once that has settled.
func Eval[T any](t *Tab, expression string) T {
	t.Helper()
	value, err := chromedp.Run(t.ctx, chromedp.Evaluate[T](expression, chromedp.EvalAwaitPromise))
	t.check(err)
	return value
}

// call runs a function of page.js.
func call[T any](t *Tab, function string, arguments ...any) T {
	t.Helper()
	encoded, _ := json.Marshal(append([]any{}, arguments...))
	return Eval[T](t, fmt.Sprintf("{%s\n%s(...%s)}", pageScript, function, encoded))
}

// Address is the one in the address bar.
func (t *Tab) Address() string { return Eval[string](t, "location.href") }

// See waits until each text is visible in an element that matches the selector.
func (t *Tab) See(selector string, texts ...string) {
	t.Helper()
	for _, text := range texts {
		call[chromedp.Void](t, "see", selector, text, true)
	}
}

// Miss waits until the text is visible in no element that matches the selector.
func (t *Tab) Miss(selector, text string) {
	t.Helper()
	call[chromedp.Void](t, "see", selector, text, false)
}

// Click waits for a link or a control of this name, or else the last whose name starts so, and clicks it.
func (t *Tab) Click(name string) {
	t.Helper()
	// The page may move between the aim and the click, which is then dropped and made again.
	for range 10 {
		at := call[[2]float64](t, "aim", name)
		t.check(chromedp.Do(t.ctx, chromedp.MouseClickXY(at[0], at[1])))
		if call[bool](t, "hit") {
			return
		}
	}
	t.Fatalf("something covers %q", name)
}

// Fill replaces the text of a field.
func (t *Tab) Fill(label, text string) {
	t.Helper()
	call[chromedp.Void](t, "enter", label)
	_, err := chromedp.Call(t.ctx, input.InsertText, input.InsertTextParams{Text: text})
	t.check(err)
}

// Choose picks from a list by typing the start of an option.
func (t *Tab) Choose(label, option string) {
	t.Helper()
	call[chromedp.Void](t, "enter", label)
	t.Press(option)
}

// Value is the text of a field.
func (t *Tab) Value(label string) string { return call[string](t, "textOf", label) }

// Press sends keys, of which the last may be \r, for Enter.
func (t *Tab) Press(keys string) {
	t.Helper()
	keys, enter := strings.CutSuffix(keys, "\r")
	t.check(chromedp.Do(t.ctx, chromedp.KeyEvent(keys)))
	if enter {
		// KeyEvent would type the line break even if the page had cancelled the key.
		_, err := chromedp.Call(t.ctx, input.DispatchKeyEvent, input.DispatchKeyEventParams{Type: "keyDown", Key: "Enter", Text: "\r", WindowsVirtualKeyCode: 13})
		t.check(err)
	}
}

// Poster is a PNG of a taller window, at twice the resolution.
func (t *Tab) Poster() []byte {
	t.Helper()
	t.check(chromedp.Do(t.ctx, chromedp.EmulateViewport(Wide, 866, chromedp.EmulateScale(2))))
	return t.picture()
}

func (t *Tab) picture() []byte {
	t.Helper()
	picture, err := chromedp.Run(t.ctx, chromedp.CaptureScreenshot())
	t.check(err)
	return picture
}

// Audit holds the page, wide in the light theme and narrow in the dark, to axe-core and to its window's width.
// With `go test -artifacts`, a picture of each is kept under the name.
func (t *Tab) Audit(name string) {
	t.Helper()
	if !Eval[bool](t, "'axe' in window") {
		axe, err := os.ReadFile(filepath.Join(os.Getenv("OC_TEST_PACKAGES"), "lint", "node_modules", "axe-core", "axe.min.js"))
		if err != nil {
			testkit.Missing(t, "axe-core, which .ci/install brings: %v", err)
		}
		Eval[chromedp.Void](t, string(axe))
	}
	for _, theme := range []string{"dark", "light"} {
		t.Look(map[string]int64{"dark": Narrow, "light": Wide}[theme], theme)
		for _, finding := range call[[]string](t, "audit") {
			t.Errorf("%s, %s: %s", name, theme, finding)
		}
		if flag.Lookup("test.artifacts").Value.String() == "true" {
			t.check(os.WriteFile(filepath.Join(t.ArtifactDir(), name+"-"+theme+".png"), t.picture(), 0o644))
		}
	}
}

package ui

import (
	"bufio"
	"context"
	"errors"
	"io"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/term"

	"github.com/oc-runtime/oc/internal/testkit"
)

const (
	keyUp, keyDown, keyRight, keyLeft = "\x1b[A", "\x1b[B", "\x1b[C", "\x1b[D"
	keyHome, keyEnd                   = "\x01", "\x05"
	keyBackspace, keyDelete           = "\x7f", "\x1b[3~"
)

func paste(text string) string { return "\x1b[200~" + text + "\x1b[201~" }

func TestEditingKeys(t *testing.T) {
	for keys, want := range map[string]string{
		"a👨‍👩‍👧" + keyBackspace:                 "a|",
		"🇯🇵🇫🇷" + keyLeft + keyBackspace:         "|🇫🇷",
		"👍🏽❤️" + keyHome + keyDelete + keyRight: "❤️|",
		"e\u0301x\x14":                                 "xe\u0301|",
		"日本語\x02\x02\x14":                              "本日|語",
		"a\x14" + keyHome + "\x14" + keyBackspace:      "|a",
		"一 二\u3000三 \x17":                              "一 二\u3000|",
		"a b c\x1b[1;3D\x1b[1;3D\x0b":                  "a |",
		"a b c" + keyHome + "\x1b[1;3C\x15\x04":        "| c",
		"a\x1b[15~\x1bOP\x1b[[A\x1bx\x00\x1b中\x1b\x02": "a|中",
	} {
		var line editLine
		in := bufio.NewReader(iotest.OneByteReader(strings.NewReader(keys)))
		for key, err := readKey(in); err == nil; key, err = readKey(in) {
			line.press(key)
		}
		if got := string(line.before) + "|" + line.after; got != want {
			t.Errorf("%q gave %q, want %q", keys, got, want)
		}
	}
}

func TestPromptEditsWideCharacters(t *testing.T) {
	t.Parallel()
	w := newWindow(t, Options{})
	result := w.open()
	w.press("日本語" + keyLeft + keyLeft + "🙂")
	w.shows("6,0", "› 日🙂本語")
	w.press(keyDelete + "e\u0301กี่")
	w.shows("8,0", "› 日🙂e\u0301กี่語")
	w.press(keyBackspace + keyBackspace + keyBackspace + "한")
	w.shows("6,0", "› 日한語")
	// Terminals differ on the width of these, and the cursor must follow this one.
	w.press("👨‍👩‍👧❤️👍🏽" + keyLeft + keyLeft + keyLeft + "x")
	w.await("7", "display", "-p", "#{cursor_x}")
	w.press(keyDelete + keyDelete + keyDelete)
	w.shows("7,0", "› 日한x語")
	w.press("\r")
	w.wantMessage(result, "日한x語")
	w.shows("0,1", "› 日한x語")
}

func TestPromptWrapsBelowWhatIsPrinted(t *testing.T) {
	t.Parallel()
	w := newWindow(t, Options{})
	result := w.open()
	w.press("一二三四五六七八九十")
	w.shows("4,1", "› 一二三四五六七八", "九十")
	w.press(keyLeft + keyLeft)
	w.shows("0,1", "› 一二三四五六七八", "九十")
	w.press(keyHome + "abc")
	w.shows("5,0", "› abc一二三四五六七", "八九十")
	w.Println("one\ntwo")
	w.shows("5,2", "one", "two", "› abc一二三四五六七", "八九十")
	w.press(keyEnd + strings.Repeat(keyBackspace, 4))
	w.shows("17,2", "one", "two", "› abc一二三四五六")
	w.press("\x0c")
	w.await("› abc一二三四五六", "capture-pane", "-p")
	w.press("\r")
	w.wantMessage(result, "abc一二三四五六")
}

func TestPromptFollowsAResize(t *testing.T) {
	t.Parallel()
	w := newWindow(t, Options{})
	w.open()
	w.Println("1\n2\n3")
	w.press("一二三四五六七八九十")
	w.shows("4,4", "1", "2", "3", "› 一二三四五六七八", "九十")
	w.resize(11)
	w.shows("2,5", "1", "2", "3", "› 一二三四", "五六七八九", "十")
	w.resize(30)
	w.shows("22,3", "1", "2", "3", "› 一二三四五六七八九十")
}

func TestPromptTakesALineTallerThanTheScreen(t *testing.T) {
	t.Parallel()
	w := newWindow(t, Options{})
	result := w.open()
	long, row := strings.Repeat("字", 8+9*500), strings.Repeat("字", 9)
	w.press(long + "!")
	w.shows("19,7", row, row, row, row, row, row, row, row+"!")
	w.press(keyHome)
	w.await("› "+strings.Repeat("字", 8)+strings.Repeat("\n"+row, 7), "capture-pane", "-p")
	w.press("\r")
	w.wantMessage(result, long+"!")
}

func TestPromptMessages(t *testing.T) {
	t.Parallel()
	w := newWindow(t, Options{})
	result := w.open()
	// All but the first are typed ahead.
	messages := [][2]string{
		{"一\\\r二\r\n", "一\n二"},
		{"see ()" + keyLeft + paste("a\\\r\n\tb\x03\rc") + "\r", "see (a\\\n\tb\x03\nc)"},
		{"/l\ts\t\n", "/lose-box"},
		{"draft" + keyUp + keyUp + keyDown + keyDown + keyDown + "\r", "draft"},
		{keyUp + keyUp + "\r", "/lose-box"},
	}
	var keys string
	for _, message := range messages {
		keys += message[0]
	}
	w.press(keys + "x\x03\x04")
	for _, message := range messages {
		w.wantMessage(result, message[1])
		result = w.read(t.Context())
	}
	_, interrupted := result()
	if _, ended := w.read(t.Context())(); !errors.Is(interrupted, io.EOF) || !errors.Is(ended, io.EOF) {
		t.Errorf("Ctrl-C gave %v, and Ctrl-D %v", interrupted, ended)
	}
	w.shows("0,10", `› 一\`, "  二", `› see (a\`, `      b\x03`, "  c)", "› /lose-box", "› draft", "› /lose-box", "› x", "›")
}

func TestCancelledPromptLeavesTheTerminalAsItWas(t *testing.T) {
	t.Parallel()
	w := newWindow(t, Options{})
	before, _ := term.GetState(int(w.tty.Fd()))
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	result := w.read(ctx)
	w.shows("2,0", "›")
	cancel()
	_, err := result()
	if err := w.prompt.Release(); err != nil {
		t.Fatal(err)
	}
	if after, _ := term.GetState(int(w.tty.Fd())); !errors.Is(err, context.Canceled) || !reflect.DeepEqual(before, after) {
		t.Errorf("got %v, and the modes %v, want %v", err, after, before)
	}
	w.shows("0,1", "›")
	w.tmux("set-buffer", "next\n", ";", "paste-buffer", "-p")
	if line, err := bufio.NewReader(w.tty).ReadString('\n'); line != "next\n" {
		t.Errorf("the next reader got %q, %v", line, err)
	}
}

func TestPromptOnADumbTerminal(t *testing.T) {
	t.Parallel()
	w := newWindow(t, Options{Dumb: true})
	var written strings.Builder
	w.Err = io.MultiWriter(&written, w.tty)
	result := w.open()
	w.press("日本語です")
	w.shows("12,0", "› 日本語です")
	w.press(keyLeft + keyBackspace + keyBackspace + "\x0c")
	w.shows("6,0", "› 日本す")
	w.Println("hi")
	w.shows("6,1", "hi", "› 日本す")
	w.press("\r")
	w.wantMessage(result, "日本す")
	if strings.Contains(written.String(), "\x1b") {
		t.Errorf("it was sent %q", &written)
	}
}

func TestLiveLinesAndTablesCountColumns(t *testing.T) {
	t.Parallel()
	w := newWindow(t, Options{})
	w.Table([]string{"A", "B"}, [][]string{{"日本🙂", "1"}, {"e\u0301", "2"}})
	table := []string{"A       B", "日本🙂  1", "e\u0301       2"}
	w.setLive([]string{"一二三四五六七八九十一二"})
	w.shows("19,3", append(table, "一二三四五六七八九…")...)
	// Some terminals draw these wider than Unicode says.
	w.setLive([]string{strings.Repeat("👍🏽", 9)})
	w.setLive([]string{"一二三四五六七八"})
	w.shows("16,3", append(table, "一二三四五六七八")...)
	w.resize(10)
	for w.Width() != 10 {
		w.tmux("display", "-p")
	}
	w.setLive(nil)
	w.shows("0,3", table...)
}

func TestAPasteBetweenPromptsArrivesWhole(t *testing.T) {
	t.Parallel()
	w := newWindow(t, Options{})
	first := w.open()
	w.press("go\r")
	w.wantMessage(first, "go")

	// tmux marks a paste only if it has been asked to.
	text := strings.Repeat("y", 6000) + "\nend"
	testkit.WriteFiles(t, w.dir, map[string]string{"paste": text})
	w.tmux("load-buffer", filepath.Join(w.dir, "paste"), ";", "paste-buffer", "-p", ";", "send-keys", "Enter")
	w.wantMessage(w.read(t.Context()), text)
}

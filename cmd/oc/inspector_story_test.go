package main

import (
	"io"
	"net/http"
	"net/http/cookiejar"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestUI(t *testing.T) {
	runStories(t, "ui", commands{"puppet-project": writePuppetProject, "browse": browse})
}

// browse waits until the first page has a text, at the address that a story's $BROWSER has written to a file, and prints it.
func browse(ts *testscript.TestScript, _ bool, args []string) {
	jar, _ := cookiejar.New(nil)
	client, page := &http.Client{Jar: jar}, []byte{}
	for giveUp, poll := time.After(2*time.Minute), time.Tick(20*time.Millisecond); !strings.Contains(string(page), args[0]); {
		select {
		case <-giveUp:
			ts.Fatalf("%q never appeared in:\n%s", args[0], page)
		case <-poll:
		}
		address, _ := os.ReadFile(ts.MkAbs(".address"))
		if response, err := client.Get(strings.TrimSpace(string(address))); err == nil {
			page, _ = io.ReadAll(response.Body)
			response.Body.Close()
		}
	}
	_, _ = ts.Stdout().Write(page)
}

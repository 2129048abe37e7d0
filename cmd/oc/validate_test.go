package main

import (
	"bufio"
	"encoding/xml"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/oc-runtime/oc/internal/testkit/testbrain"
)

// TestValidate has three more commands:
//
//	brain QUIRKS LINE...   write a runtime.yaml for the test brain, with these further lines
//	serve QUIRKS           start the test brain, and set $URL
//	well-formed FILE       require that a file is XML
func TestValidate(t *testing.T) {
	program := buildTestBrain(t)
	runStories(t, "validate", commands{
		"brain": func(ts *testscript.TestScript, _ bool, args []string) {
			config := strings.Replace(puppetConfig, "[puppet]", "['"+program+"']", 1) + "env: {QUIRKS: '" + args[0] + "'}\n"
			ts.Check(os.WriteFile(ts.MkAbs("runtime.yaml"), []byte(config+strings.Join(args[1:], "\n")), 0o600))
		},
		"serve":       func(ts *testscript.TestScript, _ bool, args []string) { serveTestBrain(ts, program, args[0]) },
		"well-formed": wellFormed,
	})
}

func serveTestBrain(ts *testscript.TestScript, program, quirks string) {
	cmd := exec.Command(program)
	cmd.Env = []string{"OC_BRAIN_PORT=0", "QUIRKS=" + quirks}
	log, err := cmd.StderrPipe()
	ts.Check(err)
	ts.Check(cmd.Start())
	ts.Defer(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	line, err := bufio.NewReader(log).ReadString('\n')
	ts.Check(err)
	_, address, _ := strings.Cut(strings.TrimSpace(line), "listening on ")
	ts.Setenv("URL", "http://"+address)
}

func wellFormed(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(xml.Unmarshal([]byte(ts.ReadFile(args[0])), new(struct{})))
}

func buildTestBrain(t testing.TB) (program string) {
	program = filepath.Join(t.TempDir(), "testbrain")
	if err := testbrain.Build(t.Context(), program); err != nil {
		t.Fatal(err)
	}
	return program
}

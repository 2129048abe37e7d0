package cli

import (
	"fmt"
	"io"
	"os"
	"regexp"
	"strconv"
	"strings"

	"github.com/oc-runtime/oc/internal/phrase"
	"github.com/oc-runtime/oc/internal/problem"
	"github.com/oc-runtime/oc/internal/proc"
	"github.com/oc-runtime/oc/internal/scenario"
)

type slashCommand struct {
	name, help string
	// counted commands take a number, which is -1 if it was left out.
	counted bool
	run     func(count int) error
}

func (t *devTerminal) slashCommands() []slashCommand {
	return []slashCommand{
		{"/crash", "kill the brain", true, t.fault(scenario.FaultCrash)},
		{"/lose-box", "kill it, and keep only the checkpoint", true, t.fault(scenario.FaultLoseBox)},
		{"/restart", "rebuild and restart it", false, func(int) error { return t.driver.Restart() }},
		{"/log", "show the last N lines of its log", true, t.showLog},
		{"/shell", "open a shell in hands", false, t.openShell},
		{"/usage", "show the session's tokens", false, t.showUsage},
		{"/help", "show this", false, t.showHelp},
		{"/quit", "leave, as Ctrl-C and Ctrl-D do", false, func(int) error { return io.EOF }},
	}
}

// slashPattern leaves alone a message that merely starts with a path.
var slashPattern = regexp.MustCompile(`^(/[a-z-]+)(?:\s+(.*))?$`)

func (t *devTerminal) runSlashCommand(message string) (handled bool, err error) {
	match := slashPattern.FindStringSubmatch(strings.TrimSpace(message))
	if match == nil {
		return false, nil
	}
	name, argument := strings.Replace(match[1], "/exit", "/quit", 1), match[2]
	var names []string
	for _, command := range t.slashCommands() {
		if names = append(names, command.name); command.name != name {
			continue
		}
		if argument == "" {
			return true, command.run(-1)
		}
		count, err := strconv.Atoi(argument)
		if err != nil || count < 0 || !command.counted {
			return true, problem.New(problem.Local, "%s cannot take %q", name, argument).Hint("/help shows what it takes")
		}
		return true, command.run(count)
	}
	if !t.prompting {
		return false, nil // piped text is not a typing mistake
	}
	return true, problem.New(problem.Local, "there is no command %s", name).
		Hint("did you mean %s? To send it to the agent, type /%s", problem.Nearest(name, names), name)
}

func (t *devTerminal) fault(kind scenario.FaultKind) func(int) error {
	return func(afterTool int) error {
		switch {
		case afterTool >= 0:
			return t.driver.Arm(scenario.Fault{Kind: kind, AfterTool: afterTool})
		case kind == scenario.FaultLoseBox:
			return t.driver.LoseBox()
		}
		return t.driver.Crash()
	}
}

func (t *devTerminal) showLog(count int) error {
	if count < 0 {
		count = 30
	}
	path := t.driver.Paths().Log
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close() // it was only read
	var tail proc.Tail
	if _, err := io.Copy(&tail, file); err != nil {
		return err
	}
	lines := tail.Lines(count)
	if len(lines) == 0 {
		t.ui.Noticef("the brain has logged nothing")
		return nil
	}
	t.ui.Eprintln(phrase.Safe(strings.Join(lines, "\n")))
	t.ui.Noticef("the whole log is %s", path)
	return nil
}

func (t *devTerminal) openShell(int) error {
	terminal, ok := t.ui.In.(*os.File)
	if !ok || !t.prompting {
		return problem.New(problem.Local, "/shell needs a terminal").Hint("send the command as !COMMAND instead")
	}
	if err := t.prompt.Release(); err != nil {
		return err
	}
	t.shelled = true
	t.ui.Progressf("a shell in hands; exit returns to the prompt")
	return t.driver.Shell(terminal)
}

func (t *devTerminal) showUsage(int) error {
	usage, err := t.driver.Usage()
	if err == nil {
		t.ui.Noticef("%s", phrase.Total(usage))
	}
	return err
}

func (t *devTerminal) showHelp(int) error {
	line := func(name, help string) { t.ui.Eprintln(t.ui.ErrStyle.Accent(fmt.Sprintf("  %-15s", name)) + help) }
	if t.options.Live == nil {
		line("!COMMAND", "the scripted model calls bash")
		line("?QUESTION", "the scripted model calls ask")
	}
	for _, command := range t.slashCommands() {
		if command.counted {
			command.name += " [N]"
		}
		line(command.name, command.help)
	}
	t.ui.Progressf("  With N, a fault waits for the next turn's Nth tool call.\n  Ctrl-C cancels a turn. A \\ at the end adds a line.")
	return nil
}

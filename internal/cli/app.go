package cli

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/oc-runtime/oc/internal/cli/ui"
	"github.com/oc-runtime/oc/internal/problem"
	"github.com/oc-runtime/oc/internal/proc"
)

// app is what every command is given. Its ui is set once flags are parsed.
type app struct {
	ui      *ui.UI
	environ []string
	version string
	// interrupts lets a command give Ctrl-C another meaning for a while.
	interrupts *interrupts
}

func (a *app) getenv(name string) string { return proc.Getenv(a.environ, name) }

// homePath returns OC_HOME as an absolute path. The folder need not exist.
func (a *app) homePath() (string, error) {
	home := a.getenv("OC_HOME")
	if home == "" {
		if a.getenv("HOME") == "" {
			return "", problem.New(problem.Local, "neither OC_HOME nor HOME is set").Hint("set OC_HOME to a folder where oc can keep its data")
		}
		home = filepath.Join(a.getenv("HOME"), ".oc")
	}
	home, err := filepath.Abs(home)
	if err != nil {
		return "", fmt.Errorf("finding OC_HOME: %w", err)
	}
	return home, nil
}

// home is homePath for a command that writes there, and creates the folder if need be.
func (a *app) home() (string, error) {
	home, err := a.homePath()
	if err != nil {
		return "", err
	}
	if err := os.MkdirAll(home, 0o700); err != nil {
		return "", problem.New(problem.Local, "cannot create oc's data folder: %w", err).Hint("set OC_HOME to a folder that you can write")
	}
	return home, nil
}

// dirArgument returns a command's optional DIR.
func dirArgument(args []string) string {
	if len(args) == 0 {
		return "."
	}
	return args[0]
}

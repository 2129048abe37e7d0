package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/oc-runtime/oc/internal/cli/ui"
	"github.com/oc-runtime/oc/internal/phrase"
	"github.com/oc-runtime/oc/internal/problem"
	"github.com/oc-runtime/oc/internal/registry"
	"github.com/oc-runtime/oc/internal/textfile"
)

// maxPasswordBytes has room for a cloud's token or key file.
const maxPasswordBytes = 64 << 10

type loginOptions struct {
	username      string
	passwordStdin bool
}

func newLoginCommand(a *app) *cobra.Command {
	var options loginOptions
	cmd := &cobra.Command{
		Use:   "login REGISTRY",
		Short: "Store credentials for a registry",
		Long: `Check a user name and password with a registry, and store them as Docker does: in
its credential helper if one is set up, else in its config.json.

After "docker login" or "podman login" there is no need for this.`,
		Example: `  oc runtime login ghcr.io
  echo "$TOKEN" | oc runtime login ghcr.io --username ci --password-stdin`,
		Args:              argumentsAsInUse,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              func(cmd *cobra.Command, args []string) error { return a.login(cmd.Context(), args[0], options) },
	}
	cmd.Flags().StringVarP(&options.username, "username", "u", "", "the account's name")
	cmd.Flags().BoolVar(&options.passwordStdin, "password-stdin", false, "read the password or access token from stdin")
	return cmd
}

func (a *app) login(ctx context.Context, address string, options loginOptions) error {
	host, err := registry.ParseHost(address)
	if err != nil {
		return err
	}
	client, err := a.registryClient()
	if err != nil {
		return err
	}
	username, password := options.username, ""
	switch {
	case options.passwordStdin && username != "":
		password, err = readPipedPassword(a.ui.Input(ctx))
	case !options.passwordStdin && a.ui.Interactive() && !a.ui.JSON:
		username, password, err = askCredentials(ctx, a.ui, username)
	default:
		err = problem.New(problem.Local, "login needs a user name and a password, and cannot ask for them here").
			Hint("pass both --username and --password-stdin")
	}
	switch {
	case err != nil:
		return err
	case username == "" || strings.Contains(username, ":"):
		return problem.New(problem.Local, "a user name cannot be empty or hold a colon").Hint("give the account's name alone")
	case password == "":
		return problem.New(problem.Local, "the password is empty").Hint("if it comes from a variable, check that the variable is set")
	}
	account, err := client.Login(ctx, host, username, password)
	if err != nil {
		return err
	}
	if a.ui.JSON {
		return a.ui.PrintJSON(account)
	}
	if account.Checked {
		a.ui.Eprintln(fmt.Sprintf("%s to %s as %s", a.ui.ErrStyle.Good("Logged in"), phrase.Safe(account.Registry), a.ui.ErrStyle.Bold(username)))
	} else {
		a.ui.Eprintln(fmt.Sprintf("Stored the password of %s for %s", a.ui.ErrStyle.Bold(username), phrase.Safe(account.Registry)))
		a.ui.Warnf("the password was not checked, as the registry asked for no login; `oc runtime doctor` in a project tries it")
	}
	if account.Unencrypted {
		a.ui.Progressf("the password is in %s, unencrypted; set credsStore there to use a keychain", account.StoredIn)
	}
	return nil
}

func readPipedPassword(stdin io.Reader) (string, error) {
	text, err := textfile.Decode("the password on stdin", stdin, maxPasswordBytes)
	if problem.HintOf(err) != "" {
		return "", problem.New(problem.Local, "%w", err).Hint("pipe in the password alone, as UTF-8")
	}
	return strings.TrimRight(text, "\r\n"), err
}

// askCredentials reads in raw mode, so that Ctrl-C cannot leave the terminal without its echo.
func askCredentials(ctx context.Context, u *ui.UI, username string) (_, password string, err error) {
	fd := int(u.In.(*os.File).Fd())
	cooked, err := term.MakeRaw(fd)
	if err != nil {
		return "", "", err
	}
	terminal := term.NewTerminal(struct {
		io.Reader
		io.Writer
	}{u.Input(ctx), u.Err}, "Username: ")
	if username == "" {
		username, err = terminal.ReadLine()
	}
	if err == nil {
		password, err = terminal.ReadPassword("Password: ")
	}
	if errors.Is(err, io.EOF) {
		_, _ = io.WriteString(u.Err, "\r\n") // it only ends the prompt's line
		err = context.Canceled
	}
	return strings.TrimSpace(username), password, errors.Join(err, term.Restore(fd, cooked))
}

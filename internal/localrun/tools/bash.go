package tools

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/oc-runtime/oc/internal/contract"
)

const (
	defaultTimeout = 60 * time.Second
	// The platform's lengths for an event, in characters.
	commandChars = 200
	summaryChars = 400
	// stderrMark comes between stdout and stderr, for the model and in kept output.
	stderrMark = "[stderr]\n"
)

func (h *Host) bash(ctx context.Context, args arguments, call *Call) (string, error) {
	timeout := defaultTimeout
	if args.Timeout > 0 {
		timeout = time.Duration(min(args.Timeout, contract.MaxTurnDuration.Seconds()) * float64(time.Second))
	}
	stdout, stderr := newCapture(h.options.OutputDir, h.options.Private), newCapture(h.options.OutputDir, h.options.Private)
	defer stdout.kept.discard()
	defer stderr.kept.discard()
	stdoutFilter, stderrFilter := h.options.Secret.Writer(stdout), h.options.Secret.Writer(stderr)

	began := time.Now()
	result, err := h.options.Hands.Exec(ctx, args.Command, timeout, stdoutFilter, stderrFilter)
	if err = errors.Join(err, stdoutFilter.Close(), stderrFilter.Close()); err != nil {
		return "", err
	}
	summary, stderrSummary := h.options.Private.String(stdout.head.text()), h.options.Private.String(stderr.head.text())
	exec := contract.ExecCompleted{
		Command:       Shorten(h.options.Private.String(h.options.Secret.String(args.Command)), commandChars),
		ExitCode:      result.ExitCode,
		Summary:       Shorten(summary, summaryChars),
		StderrSummary: Shorten(stderrSummary, summaryChars),
		TimedOut:      result.TimedOut,
		DurationMS:    contract.Milliseconds(time.Since(began)),
	}
	text := joinStreams(stdout.forModel(), stderr.forModel())
	if exec.Summary != summary || exec.StderrSummary != stderrSummary {
		exec.ContentRef, exec.Bytes, err = keepWhole(stdout, stderr)
		if exec.ContentCut = err != nil; exec.ContentCut {
			h.warnf("only %s of a command's %s of output was kept: %v",
				humanize.Bytes(uint64(exec.Bytes)), humanize.Bytes(uint64(stdout.head.seen+stderr.head.seen)), err)
		}
	}
	call.Exec = &exec
	if result.TimedOut {
		text = endLine(text) + fmt.Sprintf("[timed out after %s]", timeout)
	}
	return fmt.Sprintf("exit %d\n%s", result.ExitCode, text), nil
}

func joinStreams(stdout, stderr string) string {
	if stderr == "" {
		return stdout
	}
	return endLine(stdout) + stderrMark + stderr
}

func endLine(text string) string {
	if text == "" || strings.HasSuffix(text, "\n") {
		return text
	}
	return text + "\n"
}

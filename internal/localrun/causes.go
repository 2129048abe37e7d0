package localrun

import (
	"os"
	"regexp"
	"strings"
)

// JournalFix is for a brain that takes state_dir/journal for a file.
const JournalFix = "Keep the conversation in a file inside `state_dir/journal`. Production makes that a folder before the first turn."

var journalIsFolder = regexp.MustCompile(`(?i)(EISDIR|is a directory).*journal\b|journal\b.*(EISDIR|is a directory)`)

// Diagnose returns the fix for a failed turn whose message is known to hide its cause, or else nothing.
func (r *Rig) Diagnose(message string) string {
	b := r.Brain()
	if b == nil {
		return ""
	}
	evidence, asRoot := message+b.LogTail(), os.Geteuid() == 0 && !r.options.Launcher.Isolated()
	// Claude Code tells its reason only on stderr, which some versions of the SDK drop.
	unexplained := strings.Contains(evidence, "Claude Code process exited with code 1") && !strings.Contains(evidence, "stderr:")
	switch {
	case strings.Contains(evidence, "cannot be used with root/sudo privileges"), asRoot && unexplained && !r.Gateway.Asked():
		return "`oc` runs as root, and there Claude Code refuses to bypass permissions. Run `oc` as an ordinary user, or run the image, whose user is not root. " +
			"`permissionMode: \"dontAsk\"` with `allowedTools` works for any user."
	case r.Skills != nil && journalIsFolder.MatchString(evidence):
		return JournalFix
	}
	return ""
}

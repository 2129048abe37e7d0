package testbrain

// DeepFault is a brain that only a deep check need catch.
type DeepFault struct {
	// Quirks has the fault last, so that without it the brain is correct.
	Fault
	// Where is a pattern for each place at which it fails.
	Where string
}

// DeepFaults has a brain that is wrong at each kind of fault point alone. Only with all does it have one for every other rule.
func DeepFaults(all bool) []DeepFault {
	const forgot = `the model was sent`
	faults := []DeepFault{
		{Fault{"locks-to-connect", "deep.crash", `lock: file exists`}, `^crash at start in`},
		{Fault{"refreshes-tools,saves-unbegun-reply", "deep.cancel", refused + `.*must have non-empty content`}, `^cancel at model:\d:asked in`},
		{Fault{"saves-opened-block", "deep.cancel", refused + `.*must be non-empty`}, `^cancel at model:\d:streaming in`},
		{Fault{"refreshes-tools,tears-journal-after-reply", "deep.crash", forgot}, `^crash at model:\d:answered in`},
		{Fault{"refreshes-tools,drops-aborted-result", "deep.cancel", refused + `.*without .tool_result. blocks`}, `^cancel at tool:\d:running in`},
		{Fault{"doubles-late-result", "deep.cancel", refused}, `^cancel at tool:\d:finished in`},
		{Fault{"refreshes-tools,tears-journal-after-results", "deep.crash", forgot}, `^crash at tool:\d:answered in`},
		{Fault{"saves-after-done", "deep.crash", forgot}, `^crash at done in`},

		{Fault{"saves-input-first,never-rewinds", "deep.input-once", `they hold it 2 times`}, `crash at`},
		{Fault{"impatient-with-tools", "deep.slow-tool", `deadline exceeded`}, `a command of`},
		{Fault{"dies-of-age", "deep.soak", `turn 51 needed a retry`}, ""},
	}
	if !all {
		return faults
	}
	return append(faults, []DeepFault{
		{Fault{"second-cancel-wipes", "deep.cancel", forgot}, `^cancel at .*, then cancel at`},
		{Fault{"warm-cancel-wipes", "deep.cancel", forgot}, `^cancel at .*, then`},
		{Fault{"retry-drops-replies", "deep.lose-box", forgot}, `^lose-box at`},
		{Fault{"retry-never-asks", "deep.crash", `^completed$`}, `^crash at`},
		{Fault{"locks-to-recover", "deep.crash", `lock: file exists`}, `, then crash at start in`},
		{Fault{"saves-input-first,trusts-first-attempt", "deep.lose-box", forgot + `|` + refused}, `^lose-box at`},
		{Fault{"deaf-while-streaming", "deep.cancel", `still busy 5s after`}, `^cancel at model:\d:streaming in`},
		{Fault{"goes-on-in-next-turn", "deep.cancel", `earlier loop is still running`}, `^cancel at`},
		{Fault{"leaves-child-on-cancel", "deep.cancel", `it had 1, 5s after the turn`}, `^cancel at`},
		{Fault{"leaks-files", "deep.soak", `its open files grew`}, ""},
		{Fault{"leaks-memory", "deep.soak", `its memory grew`}, ""},
		{Fault{"leaks-processes", "deep.soak", `its processes grew`}, ""},
	}...)
}

// Hanging is the quirks of a brain that never ends a retry after a crash.
const Hanging = "stale-lock,waits-for-lock"

// DeepOddities are legal ways to recover, and to live long.
func DeepOddities() []string {
	return []string{"skips-finished-turn,fills-a-cache,plans-first", "names-state-by-path,keeps-a-helper,whole-replies", "keeps-three-turns"}
}

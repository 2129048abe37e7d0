package cli

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/oc-runtime/oc/internal/cli/ui"
	"github.com/oc-runtime/oc/internal/registry"
)

func describeSignature(u *ui.UI, signature registry.Signature, gate registry.Gate) string {
	text := paintSignature(u, signature)
	switch {
	case signature == registry.Verified:
		return text + fmt.Sprintf(" as %s's; only the reports that it attests are shown", registryText(gate.Signer.String()))
	case signature == registry.Untrusted:
		return text + fmt.Sprintf(": none is %s's", registryText(gate.Signer.String()))
	case signature == registry.Present && gate.Signer == nil:
		return text + ", not verified: release.verify names no signer"
	case signature == registry.Present:
		return text + ", not verified"
	}
	return text
}

// describeConformance returns a summary, how the report was made, and a line for each check that failed or warned.
func describeConformance(u *ui.UI, report *registry.Conformance) []string {
	if report == nil {
		return []string{"none"}
	}
	lines := introduceConformance(u, report)
	styles := map[string]ui.Style{"fail": u.OutStyle.Bad, "warn": u.OutStyle.Warn, "accepted": u.OutStyle.Faint}
	for _, check := range report.Checks {
		if style, notable := styles[outcome(check)]; notable {
			lines = append(lines, style(outcome(check))+" "+registryText(check.ID+": "+check.Message))
		}
	}
	return lines
}

func outcome(check registry.CheckResult) string {
	if check.Accepted && check.Status != "skip" {
		return "accepted"
	}
	return check.Status
}

func summarizeConformance(u *ui.UI, report *registry.Conformance) string {
	verdict := u.OutStyle.Good("pass")
	if !report.OK {
		verdict = u.OutStyle.Bad("fail")
	}
	counts := map[string]int{}
	for _, check := range report.Checks {
		counts[outcome(check)]++
	}
	summary := fmt.Sprintf("%s, on the %s: %d passed, %d failed, %d warned, %d skipped", verdict,
		registryText(cmp.Or(report.Subject, "runtime")), counts["pass"], counts["fail"], counts["warn"], counts["skip"])
	if counts["accepted"] > 0 {
		summary += fmt.Sprintf(", %d accepted", counts["accepted"])
	}
	if flags := (registry.Gate{Strict: report.Strict, Deep: report.Deep()}).Flags(); len(flags) > 0 {
		summary += ", with " + strings.Join(flags, " ")
	}
	return summary
}

// introduceConformance returns a summary, and how the report was made unless it is an early oc's.
func introduceConformance(u *ui.UI, report *registry.Conformance) []string {
	parts := []string{summarizeConformance(u, report)}
	if report.OC == "" {
		return parts
	}
	return append(parts, registryText(fmt.Sprintf("made %s by oc %s on %s, with tools in %s", timeAgo(report.CheckedAt), report.OC, report.Platform, report.Sandbox)))
}

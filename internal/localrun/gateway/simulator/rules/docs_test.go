package rules

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/oc-runtime/oc/internal/testkit"
)

const rulesIntroduction = `<!-- Generated: OC_TEST_UPDATE=1 go test ./internal/localrun/gateway/simulator/rules -run RulesPage -->

# Providers' rules

[The scripted model](scripted-model.md) refuses a request that breaks one of these rules, and accepts any other.
**No real provider was contacted.** The rules come from the providers' documentation, the types in their SDKs and public reports
of errors, as of December 2026. A provider may have more, and its wording may differ.
`

func TestRulesPageIsCurrent(t *testing.T) {
	page := rulesIntroduction
	link := regexp.MustCompile(`https://(?:github\.com/|[^/]+/(?:docs/en/|api/docs/))(\S+)`)
	for _, table := range Tables() {
		page += fmt.Sprintf("\n## %s\n\n| Rule | Holds when | Else | Source |\n|---|---|---|---|\n", table.Title)
		for _, rule := range table.Rules {
			answer := fmt.Sprint(rule.Status)
			if rule.Code != "" {
				answer += " `" + rule.Code + "`"
			}
			page += fmt.Sprintf("| `%s` | %s | %s | %s |\n", rule.ID, strings.ReplaceAll(rule.Says, "|", `\|`), answer, link.ReplaceAllString(rule.Source, "[$1]($0)"))
		}
	}
	testkit.WantPage(t, filepath.Join("docs", "provider-rules.md"), page)
}

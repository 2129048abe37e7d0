package guard

import (
	"fmt"
	"regexp"

	"github.com/oc-runtime/oc/internal/phrase"
	"github.com/oc-runtime/oc/internal/project"
	"github.com/oc-runtime/oc/internal/runtimepush/scan"
)

func (i Image) checkSecrets() error {
	var found []string
	for _, secret := range i.Findings.Secrets {
		if !i.allowed(i.Project.Image.Allow.Secrets, secret.Path) {
			found = append(found, fmt.Sprintf("%s:%d holds %s", secret.Path, secret.Line, secret.Kind))
		}
	}
	// The settings go into the image's labels even if their file is ignored.
	secret, inSettings := scan.FindSecret(project.ConfigName, []byte(i.Project.Labels()[project.LabelConfig]))
	if inSettings && len(found) == 0 && !i.allowed(i.Project.Image.Allow.Secrets, secret.Path) {
		found = append(found, fmt.Sprintf("%s holds %s", secret.Path, secret.Kind))
	}
	return refuse(found, "remove the key, since anyone who can pull the image could read it, or list the file in %s; "+
		"if it is no secret, list the file under image.allow.secrets", i.ignoreFile())
}

var (
	// secretName matches the files in which tools keep passwords, which have no shape to be known by.
	secretName = regexp.MustCompile(`(?i)(^|/)([^/]+\.env(\.(local|dev|development|prod|production|staging))?|\.dev\.vars[^/]*|\.flaskenv|` +
		`\.(netrc|pypirc|pgpass|git-credentials)|\.aws/credentials|\.secrets|\.?secrets\.(json|ya?ml|toml)|credentials\.json|[^/]+\.tfvars)$`)
	sampleName = regexp.MustCompile(`(?i)(example|sample|template)[^/]*$`)
)

func (i Image) warnOfSecretNames(warn func(string)) {
	var found []string
	for _, entry := range i.Source.Entries {
		if !entry.IsDependency() && entry.Size > 0 &&
			secretName.MatchString(entry.Path) && !sampleName.MatchString(entry.Path) && !i.allowed(i.Project.Image.Allow.Secrets, entry.Path) {
			found = append(found, entry.Path)
		}
	}
	if len(found) > 0 {
		warn(fmt.Sprintf("packed, though named like a file of secrets: %s; anyone who can pull the image can read it, "+
			"so list it in %s, or else under image.allow.secrets", phrase.Some(found), i.ignoreFile()))
	}
}

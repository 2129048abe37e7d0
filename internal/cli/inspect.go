package cli

import (
	"cmp"
	"fmt"
	"os"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/oc-runtime/oc/internal/cli/ui"
	"github.com/oc-runtime/oc/internal/phrase"
	"github.com/oc-runtime/oc/internal/problem"
	"github.com/oc-runtime/oc/internal/project"
	"github.com/oc-runtime/oc/internal/registry"
)

func newInspectCommand(a *app) *cobra.Command {
	var repository, attachment string
	kinds := map[string]registry.AttachmentKind{"report": registry.Report, "sbom": registry.SBOM, "source": registry.SourceKind}
	cmd := &cobra.Command{
		Use:   "inspect [REF|VERSION|CHANNEL|DIR]",
		Short: "Show one published build in detail",
		Long: `Show a build's images and layers, its conformance report, its SBOM and its source
commit. No layer is downloaded.

A version, a channel or a digest is looked up in the project's repository. With
none, this shows the highest version.`,
		Example: `  oc runtime inspect
  oc runtime inspect stable
  oc runtime inspect ghcr.io/acme/reviewer:1.2.0 --attachment sbom > sbom.json`,
		Args: argumentsAsInUse,
		RunE: func(cmd *cobra.Command, args []string) error {
			ref, dir, err := a.inspectedRef(cmd, repository, dirArgument(args))
			if err != nil {
				return err
			}
			client, err := a.registryClient()
			if err != nil {
				return err
			}
			gate := a.readingGate(dir)
			if attachment != "" {
				document, err := client.Attachment(cmd.Context(), ref, kinds[attachment], gate)
				if err != nil {
					return err
				}
				return a.ui.PrintJSON(document)
			}
			details, err := client.Inspect(cmd.Context(), ref, gate)
			if err != nil {
				return err
			}
			return showDetails(a.ui, details, gate)
		},
	}
	repositoryFlag(cmd, &repository)
	choiceFlag(cmd, &attachment, "attachment", []string{"report", "sbom", "source"}, "print only this attached document")
	return cmd
}

// inspectedRef also returns the folder of the project whose settings apply.
func (a *app) inspectedRef(cmd *cobra.Command, repository, argument string) (ref, dir string, err error) {
	isDigest := strings.HasPrefix(argument, "sha256:")
	if !isDigest && !project.Exists(argument) && registry.IsRef(argument) {
		if cmd.Flags().Changed("repository") {
			return "", "", problem.New(problem.Local, "a REF names its own repository").Hint("leave out --repository, or give only a version or a channel")
		}
		return argument, ".", registry.CheckRuntimeRef(argument)
	}
	dir, tag := ".", argument
	if argument == "." || project.Exists(argument) || strings.ContainsRune(argument, os.PathSeparator) {
		dir, tag = argument, ""
	}
	switch releases, err := a.openReleases(cmd, repository, dir); {
	case err != nil:
		return "", "", err
	case tag == "":
		ref, err = releases.Newest(cmd.Context())
		return ref, dir, err
	case isDigest:
		return releases.String() + "@" + tag, dir, nil
	default:
		return releases.String() + ":" + tag, dir, nil
	}
}

func showDetails(u *ui.UI, d *registry.Details, gate registry.Gate) error {
	for _, reason := range d.Unreadable {
		u.Warnf("%s", registryText(reason))
	}
	if u.JSON {
		return u.PrintJSON(d)
	}
	field := func(name, value string) { u.Println(u.OutStyle.Faint(fmt.Sprintf("%-11s", name)) + value) }
	if d.Name == "" {
		field("Runtime", u.OutStyle.Warn("none: oc did not build this image"))
	} else {
		field("Runtime", u.OutStyle.Bold(registryText(d.Name+" "+d.Version))+" "+registryText(fmt.Sprintf("(sdk %s, contract %s)", d.SDK, d.ContractVersion)))
	}
	field("Reference", phrase.Safe(d.Reference))
	field("Channels", u.OutStyle.Accent(cmp.Or(strings.Join(d.Channels, ", "), "none")))
	field("Source", describeOrigin(d.Source))
	field("Signature", describeSignature(u, d.Signature, gate))
	if d.SBOM == nil {
		field("SBOM", "none")
	} else {
		field("SBOM", english.Plural(len(d.SBOM.Components), "component", ""))
	}
	for i, line := range describeConformance(u, d.Report) {
		if i == 0 {
			field("Report", line)
		} else {
			field("", line)
		}
	}
	for _, report := range d.OtherReports {
		field("Also", strings.Join(introduceConformance(u, report), "; "))
	}
	for _, image := range d.Images {
		u.Println("")
		field("Image", fmt.Sprintf("%s, %s, %s", u.OutStyle.Bold(registryText(image.Platform)), humanize.Bytes(uint64(image.Size)), briefDigest(image.Digest.String())))
		field("Command", registryText(strings.Join(image.Command, " ")))
		field("User", registryText(cmp.Or(image.User, "root")))
		for _, layer := range image.Layers {
			field("Layer", fmt.Sprintf("%s %7s  %s", briefDigest(layer.Digest.String()), humanize.Bytes(uint64(layer.Size)), ansi.Truncate(registryText(layer.CreatedBy), 60, "")))
		}
	}
	return nil
}

func describeOrigin(source *registry.Source) string {
	if source == nil {
		return "none"
	}
	origin := "not in git"
	if source.Commit != "" {
		origin = "commit " + registryText(source.Commit)
	}
	if source.Dirty {
		origin += " with uncommitted changes"
	}
	return origin + ", pushed " + timeAgo(source.PushedAt)
}

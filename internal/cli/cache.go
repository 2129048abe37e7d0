package cli

import (
	"fmt"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/oc-runtime/oc/internal/cache"
	"github.com/oc-runtime/oc/internal/cli/ui"
	"github.com/oc-runtime/oc/internal/phrase"
	"github.com/oc-runtime/oc/internal/problem"
)

func newCacheCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "cache",
		Short: "Show how much the build cache holds, or prune it",
		Long: `Show how much the build cache holds, and its limit, which OC_CACHE_SIZE sets. Past
the limit, what was used least recently is removed when a build or an image ends.`,
		Example: `  oc runtime cache
  oc runtime cache prune --unused-for 168h`,
		Args: onlySubcommands,
		RunE: func(cmd *cobra.Command, _ []string) error {
			home, err := a.homePath()
			if err != nil {
				return err
			}
			limit, err := cache.Limit(a.environ)
			if err != nil {
				return err
			}
			usage, err := cache.Measure(cmd.Context(), home)
			if err != nil {
				return err
			}
			sentence := fmt.Sprintf("%%s in %%s\nIts limit is %s; %s changes that", humanize.Bytes(uint64(limit)), cache.LimitVariable)
			return showCacheUsage(a.ui, sentence, cacheResult{Path: cache.Dir(home), Usage: usage, Limit: &limit})
		},
	}
	cmd.AddCommand(newCachePruneCommand(a))
	return cmd
}

func newCachePruneCommand(a *app) *cobra.Command {
	var unusedFor time.Duration
	cmd := &cobra.Command{
		Use:   "prune",
		Short: "Empty the build cache",
		Long: `Remove packed layers, downloaded base images, installed dependencies and unpacked
images. What is needed is made again. Published versions and sessions are not touched.`,
		Example: `  oc runtime cache prune
  oc runtime cache prune --unused-for 168h`,
		Args: argumentsAsInUse,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if unusedFor < 0 {
				return problem.New(problem.Local, "--unused-for cannot be negative").Hint("give a time such as 24h")
			}
			home, err := a.homePath()
			if err != nil {
				return err
			}
			removed, err := cache.Prune(cmd.Context(), home, unusedFor, func() { a.ui.Progressf("waiting for a build or a running image to finish") })
			if err != nil {
				return err
			}
			return showCacheUsage(a.ui, "Removed %s from %s", cacheResult{Path: cache.Dir(home), Usage: removed})
		},
	}
	cmd.Flags().DurationVar(&unusedFor, "unused-for", 0, "keep what has been used within this time")
	return cmd
}

type cacheResult struct {
	Path string `json:"path"`
	cache.Usage
	// Limit is nil in what prune reports.
	Limit *int64 `json:"limit,omitempty"`
}

// showCacheUsage fills a sentence with the usage and the cache's folder.
func showCacheUsage(u *ui.UI, sentence string, usage cacheResult) error {
	if u.JSON {
		return u.PrintJSON(usage)
	}
	amount := fmt.Sprintf("%s (%s, %s, %s)", u.OutStyle.Bold(humanize.Bytes(uint64(usage.Bytes))),
		english.Plural(usage.Layers, "layer", ""), english.Plural(usage.Installs, "install", ""),
		english.Plural(usage.Images, "unpacked image", ""))
	u.Println(fmt.Sprintf(sentence, amount, phrase.Safe(usage.Path)))
	return nil
}

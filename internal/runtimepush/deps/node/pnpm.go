package node

import (
	"context"
	"encoding/json"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/oc-runtime/oc/internal/monorepo"
	"github.com/oc-runtime/oc/internal/textfile"
)

func pnpm() manager {
	return manager{
		name:     monorepo.PNPM,
		settings: []string{".npmrc", monorepo.PNPMWorkspace, ".pnpmfile.cjs", ".pnpmfile.mjs"},
		state:    []string{"node_modules/.modules.yaml", "node_modules/.pnpm/lock.yaml", "node_modules/.pnpm-workspace-state*.json"},
		own:      []string{".pnpm-store"}, copies: true,
		blocked: regexp.MustCompile(`Ignored build scripts:[^\n│]*`),
		approve: "approve or deny each with `pnpm approve-builds`",
		adapt:   adaptPNPM, install: installPNPM,
	}
}

// architectures is the setting by which pnpm and Yarn install for another platform.
func (s *site) architectures() map[string][]string {
	return map[string][]string{"os": {s.Platform.OS}, "cpu": {cpu(s.Request)}, "libc": {s.Libc()}}
}

// storeSetting matches a line that moves a store, perhaps into the project.
var storeSetting = regexp.MustCompile(`(?mi)^(?:virtual-?)?store-?dir *[:=] *["']?([^\s"']+)`)

// adaptPNPM names the target twice, since pnpm 9 reads only package.json, and 11 only the other file.
func adaptPNPM(ctx context.Context, s *site, in *inputs) error {
	editManifest(in, s.Root.Dir, func(fields map[string]json.RawMessage) {
		settings := map[string]any{}
		_ = json.Unmarshal(fields["pnpm"], &settings) // it may have none
		settings["supportedArchitectures"] = s.architectures()
		fields["pnpm"], _ = json.Marshal(settings) // it came from JSON
	})
	changes := map[string]any{"supportedArchitectures": s.architectures()}
	if len(s.Members) == 0 {
		changes["packages"] = []string{"."} // pnpm 9 insists on the key
	}
	for _, name := range s.settings {
		text, _ := textfile.ReadLoose(filepath.Join(s.Root.Dir, name), monorepo.MaxFileBytes) // most are absent
		for _, match := range storeSetting.FindAllStringSubmatch(text, -1) {
			s.own = append(s.own, match[1])
		}
	}
	// An injected member is copied, though its address is that of a link.
	for _, use := range s.uses {
		if folder, _ := filepath.Rel(s.Root.Dir, use.Dir); strings.Contains(s.lockText, "directory: "+folder+",") { // both are absolute
			if err := stageWhole(ctx, in, use.Dir); err != nil {
				return err
			}
		}
	}
	return s.editSettings(in, monorepo.PNPMWorkspace, changes)
}

func installPNPM(ctx context.Context, s *site, dir string) ([]string, error) {
	args := []string{
		"install", "--prod", "--frozen-lockfile", "--prefer-offline", "--reporter=append-only",
		"--config.ignore-scripts=" + strconv.FormatBool(!s.runsScripts()),
		// A hard link would share its times with the store, and a cached build may be for another platform.
		"--config.package-import-method=clone-or-copy", "--config.side-effects-cache=false",
		"--config.enable-global-virtual-store=false", "--config.virtual-store-dir=node_modules/.pnpm",
	}
	if s.isMember() {
		args = append(args, "--filter=.")
		for _, member := range s.Members {
			if s.wants(member.Dir) {
				args = append(args, "--filter={."+member.Dir[len(s.Root.Dir):]+"}")
			}
		}
	}
	if err := s.run(ctx, dir, nil, args...); err != nil {
		return nil, err
	}
	return s.dropOtherPlatforms(ctx, dir)
}

package npmtest

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
)

// Choose links a package manager into the new folder bin, and returns the variables that select it.
// Its name is the program, the major version and any linker, as in yarn-4-pnp.
func Choose(name, bin, path string) ([]string, error) {
	program, rest, _ := strings.Cut(name, "-")
	major, linker, _ := strings.Cut(rest, "-")
	file, err := locate(program, major)
	variables := []string{"PM=" + program, "PATH=" + bin + string(filepath.ListSeparator) + path}
	if linker != "" {
		variables = append(variables, "YARN_NODE_LINKER="+linker)
	}
	return variables, cmp.Or(err, os.MkdirAll(bin, 0o755), os.Symlink(file, filepath.Join(bin, program)))
}

// locate takes npm 10 from Node, and the others from .ci/install.
func locate(name, major string) (string, error) {
	modules := filepath.Join(os.Getenv("OC_TEST_PACKAGES"), "managers", "node_modules")
	switch release := name + "-" + major; release {
	case "npm-10":
		return exec.LookPath(name)
	case "pnpm-12":
		return exec.LookPath(filepath.Join(modules, "@pnpm", "exe.linux-"+strings.Replace(runtime.GOARCH, "amd64", "x64", 1), name))
	default:
		file := map[string]string{"npm": "npm-cli.js", "pnpm": "pnpm.cjs", "yarn": "yarn.js"}[name]
		if release == "pnpm-11" {
			file = "pnpm.mjs"
		}
		return exec.LookPath(filepath.Join(modules, release, "bin", file))
	}
}

// Use points every package manager at a registry, through files in home and the variables that it returns.
func Use(registry, home string) ([]string, error) {
	for name, content := range map[string]string{
		".npmrc":      "registry=" + registry + "\naudit=false\nfund=false\nupdate-notifier=false\n",
		".yarnrc":     "registry \"" + registry + "\"\ndisable-self-update-check true\n",
		".yarnrc.yml": "npmRegistryServer: " + registry + "\nunsafeHttpWhitelist: [127.0.0.1]\nenableTelemetry: false\n",
	} {
		if err := os.WriteFile(filepath.Join(home, name), []byte(content), 0o600); err != nil {
			return nil, err
		}
	}
	return []string{"npm_config_offline=false", "npm_config_cache=" + filepath.Join(home, ".npm"), "pnpm_config_update_notifier=false"}, nil
}

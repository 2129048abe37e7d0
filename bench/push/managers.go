package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/oc-runtime/oc/internal/testkit/npmtest"
)

// baseScript writes a layout with stand-ins for Node and Python, so that an image's size is that of the project alone.
const baseScript = `
(cd "$REPOSITORY" && CGO_ENABLED=0 go build -o "$WORK/oc" ./cmd/oc)
mkdir -p root/usr/bin root/lib
echo 'release version 2.36' >root/lib/libc.so.6
touch root/usr/bin/{node,python3.11} && chmod +x root/usr/bin/* root/lib/*
ln -s python3.11 root/usr/bin/python3
storage=(--root "$WORK/storage" --runroot "$WORK/run" --storage-driver vfs)
container=$(buildah "${storage[@]}" from scratch)
buildah "${storage[@]}" copy "$container" root /
buildah "${storage[@]}" commit --rm "$container" oci:base:1
`

// language has the scripts that make a starter's project, and that give it one small dependency at $SMALL.
type language struct{ create, source, command, small, from, to string }

func languageOf(manager string) language {
	if manager == "uv" || manager == "pip" {
		small := `uv add --quiet "six==$SMALL"`
		if manager == "pip" {
			small += `
uv export --quiet --no-dev --no-hashes >requirements.txt && rm -r uv.lock .venv
/usr/bin/python3 -m venv .venv && .venv/bin/pip install --quiet -r requirements.txt`
		}
		return language{`cp -r "$REPOSITORY"/examples/python/{pyproject.toml,src} .`, "src/server.py", "[python, src/server.py]", small, "1.16.0", "1.17.0"}
	}
	return language{
		`cp -r "$REPOSITORY"/examples/claude/{package.json,src} .`, "src/server.ts", "[node, src/server.ts]",
		`npm pkg set "dependencies.is-odd=$SMALL" && $MANAGER install`, "3.0.0", "3.0.1",
	}
}

const managedPush = `
OC_HOME=$STATE ../oc runtime push --skip-validate --repository "$REPO" --version "$VERSION" --json >../result.json 2>../log || { cat ../log; exit 1; }`

// pushed is one push of a project whose dependencies oc installs.
type pushed struct {
	Size      float64 `json:"size"`
	Uploaded  float64 `json:"uploaded_bytes"`
	seconds   float64
	installed bool
}

// benchmarkManagers takes names such as pnpm-12, yarn-4-pnp and uv.
func benchmarkManagers(ctx context.Context, work string, names []string) error {
	repository, err := os.Getwd()
	if err != nil {
		return err
	}
	env := []string{"WORK=" + work, "REPOSITORY=" + repository}
	if _, err := shell(ctx, work, baseScript, env...); err != nil {
		return err
	}
	fmt.Println("| Package manager | Cold s | Unchanged s | Edit s | Edit KB | Edit installs | Bump s | Bump MB | Image MB | Bump, to the image |")
	fmt.Println("|---|---|---|---|---|---|---|---|---|---|")
	for _, name := range names {
		r, err := runManager(ctx, work, name, env)
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		fmt.Printf("| %s | %.1f | %.2f | %.2f | %.0f | %v | %.1f | %.1f | %.0f | %.3f |\n", name, r[cold].seconds, r[unchanged].seconds,
			r[edit].seconds, r[edit].Uploaded/1e3, r[edit].installed, r[bump].seconds, r[bump].Uploaded/1e6, r[bump].Size/1e6, r[bump].Uploaded/r[bump].Size)
	}
	return nil
}

func runManager(ctx context.Context, work, name string, env []string) (results [pushes]pushed, err error) {
	project, state := filepath.Join(work, name), filepath.Join(work, name+"-state")
	if err := cmp.Or(os.Mkdir(project, 0o700), os.Mkdir(state, 0o700)); err != nil {
		return results, err
	}
	defer os.RemoveAll(project) // it goes with work at the latest
	defer os.RemoveAll(state)   // as does this
	manager, _, _ := strings.Cut(name, "-")
	if manager != name {
		variables, err := npmtest.Choose(name, filepath.Join(state, "bin"), os.Getenv("PATH"))
		if err != nil {
			return results, err
		}
		env = append(env, variables...)
	}
	host, stop, err := startRegistry(ctx, state)
	if err != nil {
		return results, err
	}
	defer stop()
	code := languageOf(manager)
	settings := fmt.Sprintf("{name: bench, version: 1.0.0, contract_version: '1', sdk: claude, command: %s, image: {base: 'oci:../base:1', dependencies: %s}}", code.command, manager)
	env = append(env, "MANAGER="+manager, "STATE="+state, "REPO="+host+"/bench", "SETTINGS="+settings)
	for i, script := range [pushes]string{
		cold: code.create + "\necho \"$SETTINGS\" >runtime.yaml\nSMALL=" + code.from + "\n" + code.small,
		edit: "echo >>" + code.source,
		bump: "SMALL=" + code.to + "\n" + code.small,
	} {
		if _, err := shell(ctx, project, script+"\nsync", env...); err != nil {
			return results, err
		}
		took, err := measure(ctx, project, managedPush, append(env, "VERSION="+changes[i].version)...)
		result, resultErr := os.ReadFile(filepath.Join(work, "result.json"))
		log, logErr := os.ReadFile(filepath.Join(work, "log"))
		if err := cmp.Or(err, resultErr, logErr, json.Unmarshal(result, &results[i])); err != nil {
			return results, err
		}
		results[i].seconds, results[i].installed = took.seconds, strings.Contains(string(log), "installing")
	}
	return results, nil
}
